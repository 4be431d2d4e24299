#include "compiler/analysis/row_lengths.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "compiler/analysis/merges.h"
#include "ir/core/build.h"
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

// The first node that `is_wanted`, and has the length of a vector of type `merged` that `body` merges.
std::optional<Expr> find_like_row(const Expr& body, const Type& merged,
                                  const std::function<bool(const Expr&)>& is_wanted) {
  ExprMap<Expr> definitions;
  Exprs pending;
  for_each_node(body, [&](const Expr& node) {
    if (const auto* block = node.as<Let>()) {
      for (const auto& [variable, value] : block->bindings) definitions.emplace(variable, value);
    }
    if (const auto* site = node.as<Merge>(); site != nullptr && site->value.type() == merged)
      pending.push_back(site->value);
  });
  while (!pending.empty()) {
    const Expr vector = std::move(pending.back());
    pending.pop_back();
    if (is_wanted(vector)) return vector;
    if (const auto definition = definitions.extract(vector)) pending.push_back(definition.mapped());
    for (const Expr& other : of_like_length(vector)) pending.push_back(other);
  }
  return std::nullopt;
}

// A proof may rest on a check that is left out.
Expr with_checked_lookups(const Expr& expr) {
  const Expr rebuilt = map_children(expr, with_checked_lookups);
  const auto* read = rebuilt.as<Lookup>();
  return read != nullptr ? lookup(read->vector, read->index) : rebuilt;
}

// `body` with counts in place of its builder, and none of the bindings that have a loop or read one.
Expr counts_of(const Expr& body, const Expr& row, ExprSet& dropped) {
  if (const auto* block = body.as<Let>()) {
    std::vector<Binding> kept;
    for (const Binding& binding : block->bindings) {
      const auto is_dropped = [&](const Expr& variable) { return dropped.contains(variable); };
      if (traits(binding.value).has_loop || holds_builder(binding.value.type()) ||
          std::ranges::any_of(free_variables(binding.value), is_dropped)) {
        dropped.insert(binding.variable);
      } else {
        kept.push_back(binding);
      }
    }
    return let(std::move(kept), counts_of(block->body, row, dropped));
  }
  if (const auto* branch = body.as<If>()) {
    return if_else(branch->condition, counts_of(branch->on_true.body, row, dropped),
                   counts_of(branch->on_false.body, row, dropped));
  }
  return body.as<Merge>() != nullptr ? tuple({integer(1), length(row)}) : tuple({integer(0), integer(0)});
}

}  // namespace

std::optional<Expr> input_with_like_rows(const For& loop, const Type& merged) {
  std::size_t input = 0;
  const auto is_element = [&](const Expr& vector) {
    for (input = 0; input < loop.inputs.size(); ++input) {
      if (vector.is(loop.element(input))) return true;
    }
    return false;
  };
  return find_like_row(loop.body.body, merged, is_element) ? std::optional(loop.inputs[input]) : std::nullopt;
}

std::optional<Expr> counts_of_picked_rows(const For& loop, const Type& merged) {
  if (as_builder(loop.builder.type()) == nullptr || contains<Extern>(loop.body.body)) return std::nullopt;
  const Exprs outside = free_variables(loop.body);
  ExprSet known(outside.begin(), outside.end());
  const std::optional<Expr> row = find_like_row(loop.body.body, merged, [&](const Expr& vector) {
    return vector.as<Lookup>() != nullptr && known.contains(vector.as<Lookup>()->vector);
  });
  if (!row) return std::nullopt;
  ExprSet dropped;
  Expr counts = refresh(with_checked_lookups(counts_of(loop.body.body, *row, dropped)));
  known.insert(loop.body.parameters.begin() + 1, loop.body.parameters.end());
  if (traits(counts).has_loop || !reads_only(counts, known)) return std::nullopt;
  return counts;
}

}  // namespace spotweld::compiler
