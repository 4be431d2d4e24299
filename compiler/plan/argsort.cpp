#include "compiler/plan/argsort.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "compiler/analysis/merges.h"
#include "compiler/analysis/requirements.h"
#include "compiler/analysis/sort_key.h"
#include "compiler/analysis/uses.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"
#include "ir/ops/basic/loops.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

// What a loop appends, if each iteration ends by appending just that.
const Expr* appended_by(const For& loop) {
  const auto* block = loop.body.body.as<Let>();
  const auto* last = (block == nullptr ? loop.body.body : block->body).as<Merge>();
  return last != nullptr && last->builder.is(loop.builder_parameter()) ? &last->value : nullptr;
}

Expr keys_of(const For& numbering, const Expr& element, const SortKey& key) {
  const auto* block = numbering.body.body.as<Let>();
  const auto* picked = key.number.as<GetField>();
  const Exprs& fields = element.as<MakeStruct>()->values;
  if (block == nullptr && numbering.inputs.size() == 1 && picked != nullptr &&
      picked->structure.is(key.element) && fields[picked->index].is(numbering.element(0)) &&
      std::ranges::all_of(fields, is_atom))
    return numbering.inputs[0];
  For loop = numbering;
  loop.builder = appender(key.number.type());
  loop.body.parameters[0] = variable("b", loop.builder.type());
  loop.body.body = merge(loop.builder_parameter(), key.of(element));
  if (block != nullptr) loop.body.body = let(block->bindings, loop.body.body);
  return refresh(result(make(std::move(loop))));
}

// The same loop over one field of an input's elements, if it reads no other.
std::optional<For> over_field(For loop, std::size_t input, std::size_t field, const Expr& values) {
  const Expr element = std::exchange(loop.body.parameters[2 + input], variable("x", values.type().element()));
  const Rewrite replace = [&](const Expr& expr) {
    const auto* get = expr.as<GetField>();
    const bool is_read = get != nullptr && get->structure.is(element) && get->index == field;
    return is_read ? loop.element(input) : map_children(expr, replace);
  };
  loop.body.body = replace(loop.body.body);
  loop.inputs[input] = values;
  return mentions(loop.body.body, element) ? std::nullopt : std::optional(std::move(loop));
}

// `expr`, with its loop over `sorted` changed to a loop over `positions`, if it has one that can be.
Expr reading_positions(const Expr& expr, const Expr& sorted, std::size_t field, const Expr& positions) {
  const For* loop = whole_loop(expr);
  for (std::size_t i = 0; loop != nullptr && i < loop->inputs.size(); ++i) {
    const auto changed = loop->inputs[i].is(sorted) ? over_field(*loop, i, field, positions) : std::nullopt;
    if (!changed) continue;
    const Expr* appended = appending_loop(expr) == nullptr ? nullptr : appended_by(*changed);
    const bool only_copies = changed->inputs.size() == 1 && changed->body.body.as<Merge>() != nullptr &&
                             appended != nullptr && appended->is(changed->element(0));
    return only_copies ? positions : result(make(*changed));
  }
  return map_parts(
      expr, [&](const Expr& part) { return reading_positions(part, sorted, field, positions); },
      [](const Lambda& same) { return same; });
}

// Of the structs that a map makes, the field that holds its index.
std::optional<std::size_t> index_field(const Expr& vector) {
  const For* loop = appending_loop(vector);
  const Expr* element = loop == nullptr ? nullptr : appended_by(*loop);
  const auto* fields = element == nullptr ? nullptr : element->as<MakeStruct>();
  if (fields == nullptr || !std::ranges::all_of(loop->inputs, is_atom)) return std::nullopt;
  const auto found = std::ranges::find_if(fields->values, [&](const Expr& x) { return x.is(loop->index()); });
  return found == fields->values.end() ? std::nullopt : std::optional(found - fields->values.begin());
}

}  // namespace

std::optional<Argsort> as_argsort(const Expr& expr) {
  const For* picking = appending_loop(expr);
  if (picking == nullptr || picking->inputs.size() != 1 || picking->body.body.as<Merge>() == nullptr)
    return std::nullopt;
  const auto* sorted = picking->inputs[0].as<Sort>();
  if (sorted == nullptr) return std::nullopt;
  const std::optional<std::size_t> field = index_field(sorted->vector);
  const Expr* picked = appended_by(*picking);
  if (!field || picked == nullptr || !equivalent(*picked, picking->element(0)[*field])) return std::nullopt;
  const std::optional<SortKey> key = find_sort_key(*sorted);
  if (!key) return std::nullopt;
  const For& numbering = *appending_loop(sorted->vector);
  return Argsort{sorted->vector,
                 sorted->compare,
                 *field,
                 common_length(numbering.inputs),
                 keys_of(numbering, *appended_by(numbering), *key),
                 key->order};
}

Let with_argsorts_joined(const Let& block) {
  const auto is_sort = [](const Binding& binding) { return binding.value.as<Sort>() != nullptr; };
  if (std::ranges::none_of(block.bindings, is_sort)) return block;
  ExprMap<Use> uses = count_uses(make(block));
  Let joined = block;
  ExprMap<Expr> numbered;
  ExprSet absorbed;
  for (auto binding = joined.bindings.begin(); binding != joined.bindings.end(); ++binding) {
    if (uses[binding->variable].count != 1) continue;
    if (index_field(binding->value)) numbered.emplace(binding->variable, binding->value);
    const auto* sorted = binding->value.as<Sort>();
    const auto input = sorted == nullptr ? numbered.end() : numbered.find(sorted->vector);
    if (input == numbered.end()) continue;
    const std::size_t field = index_field(input->second).value_or(0);
    const Expr whole =
        ops::map(make(Sort{input->second, sorted->compare}), [&](const Expr& x) { return x[field]; });
    if (!as_argsort(whole)) continue;
    const Expr positions = variable("positions", whole.type());
    const auto redirect = [&](Expr& reader) {
      const Expr before =
          std::exchange(reader, reading_positions(reader, binding->variable, field, positions));
      return !reader.is(before);
    };
    if (std::any_of(binding + 1, joined.bindings.end(),
                    [&](Binding& later) { return redirect(later.value); }) ||
        redirect(joined.body)) {
      absorbed.insert(input->first);
      *binding = {positions, whole};
    }
  }
  std::erase_if(joined.bindings, [&](const Binding& binding) { return absorbed.contains(binding.variable); });
  return joined;
}

}  // namespace spotweld::compiler
