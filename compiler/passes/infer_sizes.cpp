#include "compiler/passes/infer_sizes.h"

#include <algorithm>
#include <optional>

#include "compiler/analysis/merges.h"
#include "compiler/analysis/requirements.h"
#include "compiler/analysis/sizes.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

class SizeInference {
 public:
  Expr rewrite(const Expr& expr) {
    if (const auto* asked = expr.as<Length>()) {
      if (const auto known = size_of(asked->vector)) return *known;
    }
    if (const auto* block = expr.as<Let>()) {
      for (const Binding& binding : block->bindings) {
        sizes_.note(binding);
        if (appending_loop(binding.value) != nullptr) produced_.insert(binding.variable);
      }
    }
    return map_children(expr, [this](const Expr& child) { return rewrite(child); });
  }

 private:
  [[nodiscard]] std::optional<Expr> size_of(const Expr& vector) const {
    if (vector.as<Variable>() == nullptr) return std::nullopt;
    const Exprs sizes = sizes_.of(vector);
    // A vector of unknown size lends no other its length, since that would keep it from fusing.
    const auto is_unknown = [&](const Expr& size) {
      const auto* asked = size.as<Length>();
      return asked != nullptr && (asked->vector.is(vector) || produced_.contains(asked->vector));
    };
    return std::ranges::any_of(sizes, is_unknown) ? std::nullopt : std::optional(common_value(sizes));
  }

  Sizes sizes_;
  ExprSet produced_;
};

}  // namespace

Expr infer_sizes(const Expr& program) { return SizeInference().rewrite(program); }

}  // namespace spotweld::compiler
