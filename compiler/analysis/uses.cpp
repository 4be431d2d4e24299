#include "compiler/analysis/uses.h"

#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

struct UseCounter {
  ExprMap<Use> uses;
  ExprMap<int> bound_at;

  void visit(const Expr& expr, int depth) {
    if (const auto bound = bound_at.find(expr); bound != bound_at.end()) {
      ++uses[expr].count;
      uses[expr].from_lambda |= bound->second != depth;
    } else if (const auto* let = expr.as<Let>()) {
      for (const Binding& binding : let->bindings) bound_at.emplace(binding.variable, depth);
      if (bound_at.contains(let->body)) uses[let->body].as_whole = true;
    } else if (const auto* merge = expr.as<Merge>()) {
      if (bound_at.contains(merge->value)) uses[merge->value].as_whole = true;
    } else if (const auto* loop = expr.as<For>()) {
      for (const Expr& input : loop->inputs) uses[input].as_loop_input += 1;
    } else if (const auto* asked = expr.as<Length>()) {
      uses[asked->vector].as_length += 1;
    } else if (const auto* read = expr.as<Lookup>()) {
      uses[read->vector].is_looked_up = true;
    }
    for_each_part(
        expr.data().node, [&](const Expr& operand) { visit(operand, depth); },
        [&](const Lambda& lambda) { visit(lambda.body, depth + 1); });
  }
};

}  // namespace

ExprMap<Use> count_uses(const Expr& expr) {
  UseCounter counter;
  counter.visit(expr, 0);
  return std::move(counter.uses);
}

}  // namespace spotweld::compiler
