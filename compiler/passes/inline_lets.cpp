#include "compiler/passes/inline_lets.h"

#include <algorithm>

#include "compiler/analysis/uses.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

constexpr int kDeepestInlined = 8;
constexpr int kDeepestBuilder = 32;

// Lambdas do not count: what matters is how deep a chain of inlined values can grow.
bool is_deeper_than(const Expr& expr, int depth) {
  bool deeper = depth < 0;
  for_each_part(
      expr.data().node, [&](const Expr& operand) { deeper = deeper || is_deeper_than(operand, depth - 1); },
      [](const Lambda&) {});
  return deeper;
}

class Inliner {
 public:
  explicit Inliner(const Expr& program) : uses_(count_uses(program)) {}

  Expr rewrite(const Expr& expr) {
    if (const auto inlined = inlined_.find(expr); inlined != inlined_.end()) return inlined->second;
    const auto* block = expr.as<Let>();
    if (block == nullptr) return map_children(expr, [this](const Expr& child) { return rewrite(child); });
    std::vector<Binding> kept;
    for (const auto& [variable, value] : block->bindings) {
      const Expr rewritten = rewrite(value);
      if (should_inline(uses_[variable], rewritten)) {
        inlined_.emplace(variable, rewritten);
      } else {
        kept.push_back({variable, rewritten});
      }
    }
    return let(std::move(kept), rewrite(block->body));
  }

 private:
  static bool should_inline(const Use& use, const Expr& value) {
    if (is_atom(value)) return true;
    if (use.count != 1 || use.from_lambda) return false;
    if (holds_builder(value.type())) return !is_deeper_than(value, kDeepestBuilder);
    return use.as_whole || (!traits(value).has_loop && value.as<Check>() == nullptr &&
                            !is_deeper_than(value, kDeepestInlined));
  }

  ExprMap<Use> uses_;
  ExprMap<Expr> inlined_;
};

}  // namespace

Expr inline_lets(const Expr& program) { return Inliner(program).rewrite(program); }

}  // namespace spotweld::compiler
