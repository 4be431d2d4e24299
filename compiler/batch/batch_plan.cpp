#include "compiler/batch/batch_plan.h"

#include <algorithm>

#include "compiler/analysis/merges.h"
#include "compiler/analysis/result_parts.h"
#include "compiler/plan/builder_state.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

// The number, among `builders`, of the one at `path`.
std::optional<std::size_t> builder_at(Type builders, std::span<const std::size_t> path) {
  std::size_t number = 0;
  for (const std::size_t field : path) {
    if (!builders.is_structure()) return std::nullopt;
    for (std::size_t i = 0; i < field; ++i) number += builders_in(builders.fields()[i]).size();
    builders = Type(builders.fields()[field]);
  }
  return number;
}

Expr with_builders(const Expr& expr, const ExprMap<Exprs>& builders) {
  const Expr rebuilt =
      map_parts(expr, [&](const Expr& operand) { return with_builders(operand, builders); }, std::identity());
  const auto found = builders.find(expr);
  if (found == builders.end()) return rebuilt;
  For loop = *whole_loop(rebuilt);
  loop.builder = for_each_builder(loop.builder.type(), [&](std::size_t i) { return found->second[i]; });
  return result(make(std::move(loop)));
}

}  // namespace

Lambda over_stored_columns(const Lambda& program, const Encoding& encoding, bool is_selected) {
  const BatchInputs inputs(program, encoding);
  std::vector<Binding> columns;
  for (std::size_t i = 0; i < inputs.columns.size(); ++i) {
    const auto decode = [&](const Expr& row, const Expr& stored) { return encoding.decode(i, row, stored); };
    const auto fetch = [&](const Expr& selected) {
      return let("row", cast(ScalarKind::i64, selected),
                 [&](const Expr& row) { return decode(row, lookup(inputs.stored[i], row)); });
    };
    columns.push_back({inputs.columns[i], is_selected ? ops::map(inputs.selection, fetch)
                                          : encoding.is_plain(i)
                                              ? inputs.stored[i]
                                              : ops::map_with_index(inputs.stored[i], decode)});
  }
  Lambda whole{inputs.all(), let(std::move(columns), program.body)};
  if (is_selected) whole.parameters.push_back(inputs.selection);
  return whole;
}

Plan make_batch_plan(const Lambda& program, std::span<const Expr> rows) {
  const ExprSet full_length(rows.begin(), rows.end());
  TaskStep task{program.body, {program.parameters, program.parameters}};
  ExprMap<Exprs> builders;
  for (const auto& [origin, path, first_column] : result_parts(program.body)) {
    const For* loop = whole_loop(origin);
    if (loop == nullptr ||
        std::ranges::none_of(loop->inputs, [&](const Expr& input) { return full_length.contains(input); }))
      continue;
    const std::optional<std::size_t> number = builder_at(loop->builder.type(), path);
    if (!number || !count_merges(*loop)[*number].is_once()) continue;
    Expr& builder = builders.try_emplace(origin, builder_parts(loop->builder.type(), loop->builder))
                        .first->second[*number];
    if (builder.as<NewBuilder>() == nullptr || as_builder(builder.type())->kind != BuilderKind::append)
      continue;
    builder = variable("given", builder.type());
    task.stores.push_back(
        {builder, first_column, first_column + leaves(as_builder(builder.type())->value).size()});
  }
  task.code = with_builders(program.body, builders);
  const Expr output = variable("t", program.body.type());
  return {{{output, std::move(task)}}, output};
}

}  // namespace spotweld::compiler
