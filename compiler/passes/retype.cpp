#include "compiler/passes/retype.h"

#include <vector>

#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {

using namespace ir;

Expr Retyper::rewrite(const Expr& expr) {
  if (const auto rebound = variables_.find(expr); rebound != variables_.end()) return rebound->second;
  if (is_atom(expr)) return expr;
  if (const auto replaced = hook_(expr)) return *replaced;
  if (const auto* loop = expr.as<For>()) return make(rewrite_loop(*loop, rewrite(loop->builder)));
  if (const auto* block = expr.as<Let>()) {
    std::vector<Binding> bindings = block->bindings;
    for (auto& [variable, value] : bindings) {
      value = rewrite(value);
      variable = rebind(variable, value.type());
    }
    return let(std::move(bindings), rewrite(block->body));
  }
  if (const auto* repeated = expr.as<Iterate>()) {
    const Expr initial = rewrite(repeated->initial);
    const Expr state = rebind(repeated->step.parameters[0], initial.type());
    return make(Iterate{initial, {{state}, rewrite(repeated->step.body)}});
  }
  return map_children(expr, [this](const Expr& child) { return rewrite(child); });
}

Expr Retyper::rebind(const Expr& variable, const Type& type) {
  if (variable.type() == type) return variable;
  return variables_.emplace(variable, ir::variable(variable.as<Variable>()->name, type)).first->second;
}

For Retyper::rewrite_loop(const For& loop, const Expr& builder) {
  Exprs inputs;
  Exprs parameters = {rebind(loop.builder_parameter(), builder.type()), loop.index()};
  for (std::size_t i = 0; i < loop.inputs.size(); ++i) {
    inputs.push_back(rewrite(loop.inputs[i]));
    parameters.push_back(rebind(loop.element(i), inputs.back().type().element()));
  }
  return {std::move(inputs), builder, {std::move(parameters), rewrite(loop.body.body)}};
}

}  // namespace spotweld::compiler
