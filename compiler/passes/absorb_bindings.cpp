#include "compiler/passes/absorb_bindings.h"

#include <utility>
#include <vector>

#include "compiler/analysis/uses.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

class Absorber {
 public:
  Absorber(const Expr& program, const std::function<bool(const Expr&)>& is_candidate, const Absorb& absorb)
      : uses_(count_uses(program)), is_candidate_(is_candidate), absorb_(absorb) {}

  Expr rewrite(const Expr& expr) {
    if (!traits(expr).has_loop) return expr;
    const Expr rewritten = map_children(expr, [this](const Expr& child) { return rewrite(child); });
    return rewritten.as<Let>() != nullptr ? rewrite_block(rewritten) : rewritten;
  }

 private:
  Expr rewrite_block(const Expr& expr) {
    waiting_.clear();
    absorbed_.clear();
    std::vector<Binding> bindings = expr.as<Let>()->bindings;
    for (auto& [variable, value] : bindings) {
      value = offer(value);
      if (uses_[variable].count == 1 && is_candidate_(value)) waiting_.emplace(variable, value);
    }
    const Expr body = offer(expr.as<Let>()->body);
    std::erase_if(bindings, [&](const Binding& binding) { return absorbed_.contains(binding.variable); });
    return absorbed_.empty() ? expr : let(std::move(bindings), body);
  }

  Expr offer(const Expr& expr) {
    if (waiting_.empty()) return expr;
    const Expr reader = map_parts(
        expr, [this](const Expr& operand) { return offer(operand); },
        [](const Lambda& same) { return same; });
    std::optional<Expr> replaced;
    const auto try_operand = [&](const Expr& operand) {
      const auto found = waiting_.find(operand);
      if (replaced || found == waiting_.end()) return;
      replaced = absorb_(reader, {operand, found->second});
      if (replaced) absorbed_.insert(operand);
      waiting_.erase(found);
    };
    for_each_part(reader.data().node, try_operand, [](const Lambda& /*lambda*/) {});
    return replaced.value_or(reader);
  }

  ExprMap<Use> uses_;
  const std::function<bool(const Expr&)>& is_candidate_;
  const Absorb& absorb_;
  ExprMap<Expr> waiting_;  ///< The candidates of the block at hand whose readers are yet to come.
  ExprSet absorbed_;
};

}  // namespace

Expr absorb_bindings(const Expr& program, const std::function<bool(const Expr&)>& is_candidate,
                     const Absorb& absorb) {
  return Absorber(program, is_candidate, absorb).rewrite(program);
}

}  // namespace spotweld::compiler
