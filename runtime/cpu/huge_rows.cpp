#include "runtime/cpu/huge_rows.h"

#include <algorithm>

#include "compiler/plan/builder_state.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::runtime::cpu {
namespace {

using namespace ir;
using compiler::LoopStep;

// The vector that `body` ends by appending to `builder`, if it does nothing else with that.
std::optional<Expr> appended_vector(const Expr& body, const Expr& builder) {
  if (const auto* names = body.as<Let>()) {
    const std::optional<Expr> inner = appended_vector(names->body, builder);
    return inner ? std::optional(let(names->bindings, *inner)) : std::nullopt;
  }
  const auto* last = body.as<Merge>();
  const bool appends = last != nullptr && last->builder.is(builder) && last->value.type().is_vector();
  return appends ? std::optional(last->value) : std::nullopt;
}

// Whether it has an `iterate` that no parallel loop would enclose. Those of several rows would run in turn.
bool iterates(const Expr& expr) {
  bool found = expr.as<Iterate>() != nullptr;
  const auto visit = [&](const Expr& part) { found = found || iterates(part); };
  for_each_part(expr.data().node, visit, [&](const Lambda& lambda) {
    if (expr.as<If>() != nullptr) visit(lambda.body);
  });
  return found;
}

Expr with_new_builders(const For& loop) {
  const Type& type = loop.builder.type();
  const std::vector<BuilderType> builders = builders_in(type);
  const Expr fresh = compiler::for_each_builder(
      type, [&](std::size_t i) { return make(NewBuilder{builder_type(builders[i])}); });
  const Expr built = result(let({{loop.builder_parameter(), fresh}}, loop.body.body));
  return let("built", built, [&](const Expr& all) { return tuple(compiler::builder_parts(type, all)); });
}

Lambda row_program(const LoopStep& step, const Expr& body) {
  const For& loop = step.loop;
  Exprs parameters = step.captures.variables;
  parameters.push_back(loop.index());
  std::vector<Binding> counters;
  for (std::size_t i = 0; i < loop.inputs.size(); ++i) {
    if (const auto* range = loop.inputs[i].as<Range>()) {
      counters.push_back({loop.element(i), range->start + loop.index() * range->stride});
    } else {
      parameters.push_back(loop.element(i));
    }
  }
  return {parameters, let(counters, body)};
}

}  // namespace

bool can_split_rows(const LoopStep& step) {
  const auto joins_by_blocks = [](const compiler::Target& target) {
    return target.builder.kind == BuilderKind::append || target.builder.kind == BuilderKind::reduce;
  };
  const Expr& body = step.loop.body.body;
  return std::ranges::all_of(step.targets, joins_by_blocks) && traits(body).has_loop && !iterates(body) &&
         !contains<Extern>(body);
}

Value::Fields run_huge_row(Backend& backend, const LoopStep& step, std::span<const Value> arguments) {
  const std::optional<Expr> vector = appended_vector(step.loop.body.body, step.loop.builder_parameter());
  if (!vector) return backend.run_helper(row_program(step, with_new_builders(step.loop)), arguments).fields();
  // Appending it would be a copy by one thread.
  const Value built = backend.run_helper(row_program(step, *vector), arguments);
  Chunk elements = backend.join(built, vector->type()).vector().chunks()[0];
  Column offsets = own_column(ScalarKind::i64, std::vector<std::int64_t>{0, elements.length});
  offsets.is_result = false;
  return {Vector(Chunk{Form::vectors, 1, std::move(offsets), {std::move(elements)}})};
}

}  // namespace spotweld::runtime::cpu
