#include "compiler/analysis/row_lengths.h"

#include <cstddef>
#include <utility>

#include "compiler/analysis/merges.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

// What has the same length as `vector`, on some path.
Exprs of_like_length(const Expr& vector) {
  if (const auto* block = vector.as<Let>()) return {block->body};
  if (const auto* branch = vector.as<If>()) return {branch->on_true.body, branch->on_false.body};
  if (const auto* checked = vector.as<Check>()) return {checked->value};
  if (const auto* sorted = vector.as<Sort>()) return {sorted->vector};
  if (const auto* zipped = vector.as<Zip>()) return zipped->vectors;
  const For* mapping = appending_loop(vector);
  return mapping != nullptr && count_merges(*mapping)[0].is_once() ? mapping->inputs : Exprs();
}

}  // namespace

std::optional<Expr> input_with_like_rows(const For& loop, const Type& merged) {
  ExprMap<Expr> definitions;
  Exprs pending;
  for_each_node(loop.body.body, [&](const Expr& node) {
    if (const auto* block = node.as<Let>()) {
      for (const auto& [variable, value] : block->bindings) definitions.emplace(variable, value);
    }
    if (const auto* site = node.as<Merge>(); site != nullptr && site->value.type() == merged)
      pending.push_back(site->value);
  });
  while (!pending.empty()) {
    const Expr vector = std::move(pending.back());
    pending.pop_back();
    for (std::size_t i = 0; i < loop.inputs.size(); ++i) {
      if (vector.is(loop.element(i))) return loop.inputs[i];
    }
    if (const auto definition = definitions.extract(vector)) pending.push_back(definition.mapped());
    for (const Expr& other : of_like_length(vector)) pending.push_back(other);
  }
  return std::nullopt;
}

}  // namespace spotweld::compiler
