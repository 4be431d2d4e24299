#include "compiler/passes/join_filters.h"

#include <algorithm>
#include <utility>

#include "compiler/analysis/fusion.h"
#include "compiler/passes/remove_dead_code.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

// Whether `body` merges, as code with the same branches, if it is nothing but branches to a merge or to none.
std::optional<Expr> keeps(const Expr& body) {
  if (merged_value(body)) return literal(true);
  if (body.as<Variable>() != nullptr) return literal(false);
  if (const auto* block = body.as<Let>(); block != nullptr && !binds_builder(*block)) {
    if (const auto rest = keeps(block->body)) return let(block->bindings, *rest);
  }
  const auto* branch = body.as<If>();
  const auto on_true = branch != nullptr ? keeps(branch->on_true.body) : std::nullopt;
  const auto on_false = on_true ? keeps(branch->on_false.body) : std::nullopt;
  return on_false ? std::optional(if_else(branch->condition, *on_true, *on_false)) : std::nullopt;
}

// The `bodies` branch alike, so the conditions of the first serve for all.
Expr join_bodies(Exprs bodies, const Expr& builder) {
  if (merged_value(bodies[0])) {
    for (Expr& body : bodies) body = *merged_value(body);
    return merge(builder, tuple(std::move(bodies)));
  }
  std::vector<Binding> bindings;
  for (Expr& body : bodies) {
    while (const auto* block = body.as<Let>()) {
      bindings.insert(bindings.end(), block->bindings.begin(), block->bindings.end());
      body = Expr(block->body);
    }
  }
  const auto* first = bodies[0].as<If>();
  if (first == nullptr) return let(std::move(bindings), builder);
  const auto side = [&](Lambda If::* branch) {
    Exprs sides;
    for (const Expr& body : bodies) sides.push_back((body.as<If>()->*branch).body);
    return join_bodies(std::move(sides), builder);
  };
  return let(std::move(bindings), if_else(first->condition, side(&If::on_true), side(&If::on_false)));
}

}  // namespace

std::optional<For> join_filters(const std::vector<const For*>& loops) {
  std::vector<Type> fields;
  for (const For* loop : loops) fields.push_back(as_builder(loop->builder.type())->value);
  const Expr builder = appender(Type::structure(std::move(fields)));
  Exprs parameters = {variable("b", builder.type()), loops[0]->index()};
  Exprs inputs;
  Exprs bodies;
  std::optional<Expr> condition;
  for (const For* loop : loops) {
    ExprMap<Expr> renamed = {{loop->index(), parameters[1]}};
    const std::size_t inputs_before = inputs.size();
    bool shares_input = bodies.empty();
    for (std::size_t i = 0; i < loop->inputs.size(); ++i) {
      const auto is_it = [&](const Expr& input) { return equivalent(input, loop->inputs[i]); };
      const auto place = static_cast<std::size_t>(std::ranges::find_if(inputs, is_it) - inputs.begin());
      shares_input |= place < inputs_before;
      if (place == inputs.size()) {
        inputs.push_back(loop->inputs[i]);
        parameters.push_back(loop->element(i));
      }
      renamed.emplace(loop->element(i), parameters[2 + place]);
    }
    const auto kept = keeps(bodies.emplace_back(substitute(loop->body.body, renamed)));
    if (!shares_input || !kept) return std::nullopt;
    const Expr own_condition = remove_dead_code(*kept);
    if (condition && !equivalent(*condition, own_condition)) return std::nullopt;
    condition = own_condition;
  }
  const Expr body = join_bodies(std::move(bodies), parameters[0]);
  if (std::ranges::any_of(loops, [&](const For* loop) { return mentions(body, loop->builder_parameter()); }))
    return std::nullopt;
  return For{std::move(inputs), builder, {std::move(parameters), body}};
}

}  // namespace spotweld::compiler
