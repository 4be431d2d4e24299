#include "compiler/passes/infer_sizes.h"

#include "compiler/analysis/merges.h"
#include "compiler/analysis/requirements.h"
#include "ir/build.h"
#include "ir/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

class SizeInference {
 public:
  Expr rewrite(const Expr& expr) {
    if (const auto* asked = expr.as<Length>()) {
      if (const auto known = sizes_.find(asked->vector); known != sizes_.end() && known->second)
        return refresh(*known->second);
    }
    if (const auto* block = expr.as<Let>()) {
      for (const auto& [variable, value] : block->bindings) {
        if (value.type().is_vector()) sizes_.emplace(variable, size_of(value));
      }
    }
    return map_children(expr, [this](const Expr& child) { return rewrite(child); });
  }

 private:
  [[nodiscard]] std::optional<Expr> size_of(const Expr& vector) const {
    if (const auto known = sizes_.find(vector); known != sizes_.end()) return known->second;
    if (const auto* written = vector.as<MakeVector>()) return integer(std::ssize(written->values));
    if (const auto* sorted = vector.as<Sort>()) return size_of(sorted->vector);
    if (const auto* zipped = vector.as<Zip>()) return size_of(zipped->vectors[0]);
    if (const For* loop = whole_loop(vector)) return size_of_result(*loop);
    const Expr count = input_length(vector);
    const bool is_cheap = is_atom(vector) || (vector.as<Range>() != nullptr && !traits(count).has_loop &&
                                              !traits(count).may_fail);
    return is_cheap ? std::optional(count) : std::nullopt;
  }

  [[nodiscard]] std::optional<Expr> size_of_result(const For& loop) const {
    const auto& builder = *loop.builder.as<NewBuilder>();
    if (builder.arguments.empty())
      return count_merges(loop)[0].is_once() ? size_of(loop.inputs[0]) : std::nullopt;
    const Expr& argument = builder.arguments[0];
    if (argument.type().is_vector()) return size_of(argument);
    return is_atom(argument) ? std::optional(argument) : std::nullopt;
  }

  /// A vector of unknown size lends no other its length, since that would keep it from fusing.
  ExprMap<std::optional<Expr>> sizes_;
};

}  // namespace

Expr infer_sizes(const Expr& program) { return SizeInference().rewrite(program); }

}  // namespace spotweld::compiler
