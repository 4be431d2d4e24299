#include "ir/analysis/lengths.h"

#include <algorithm>

#include "ir/analysis/constants.h"
#include "ir/core/build.h"
#include "ir/data/leaves.h"

namespace spotweld::ir {
namespace {

// Only a table's columns and their decoders are looked through, so that a long chain costs nothing.
constexpr int kDeepestKnownLength = 2;

Expr unlabelled(const Expr& expr) {
  const auto* label = expr.as<As>();
  return label == nullptr ? expr : unlabelled(label->operand);
}

std::optional<std::int64_t> length_of(const Expr& labelled, int depth) {
  const Expr& vector = unlabelled(labelled);
  if (const Value* data = held_value(vector))
    return data->is_vector() ? std::optional(data->vector().length()) : std::nullopt;
  const auto* zipped = vector.as<Zip>();
  const For* loop = mapping_loop(vector);
  if ((zipped == nullptr && loop == nullptr) || depth == kDeepestKnownLength) return std::nullopt;
  const Exprs& inputs = zipped != nullptr ? zipped->vectors : loop->inputs;
  const std::optional<std::int64_t> first = length_of(inputs.front(), depth + 1);
  const bool agree =
      std::ranges::all_of(inputs, [&](const Expr& input) { return length_of(input, depth + 1) == first; });
  return agree ? first : std::nullopt;
}

// The size of a node is its value if it is an integer, and otherwise its length.
std::optional<std::int64_t> known_size(const Expr& expr) {
  if (const auto number = literal_value(expr)) return number->as<std::int64_t>();
  const Value* data = held_value(expr);
  if (data == nullptr) return std::nullopt;
  if (data->is_scalar()) return data->integer();
  if (expr.type().is_dictionary()) return data->fields()[kEntries].vector().length();
  return data->is_vector() ? std::optional(data->vector().length()) : std::nullopt;
}

bool merges_at_most_once(const Expr& body) {
  if (const auto* merge = body.as<Merge>()) return merge->builder.as<Variable>() != nullptr;
  const auto* branch = body.as<If>();
  if (branch == nullptr) return body.as<Variable>() != nullptr;
  return merges_at_most_once(branch->on_true.body) && merges_at_most_once(branch->on_false.body);
}

Exprs bounds_of_result(const Expr& builder) {
  const auto* loop = builder.as<For>();
  const auto* fresh = loop != nullptr ? loop->builder.as<NewBuilder>() : nullptr;
  if (fresh == nullptr || !as_builder(fresh->type)->result().is_vector()) return {};
  if (!fresh->arguments.empty()) return fresh->arguments;
  return merges_at_most_once(loop->body.body) ? loop->inputs : Exprs();
}

Exprs bounds_of_field(const GetField& get, const Type& type) {
  if (const auto* written = get.structure.as<MakeStruct>()) return {written->values[get.index]};
  const Value* data = held_value(get.structure);
  return data != nullptr ? Exprs{input(data->fields()[get.index], type)} : Exprs();
}

// Nodes that are each as large as `expr`, or larger.
Exprs bounds_of(const Expr& expr) {
  if (const auto* built = expr.as<Result>()) return bounds_of_result(built->builder);
  if (const auto* get = expr.as<GetField>()) return bounds_of_field(*get, expr.type());
  if (const auto* zipped = expr.as<Zip>()) return zipped->vectors;
  if (const auto* part = expr.as<Slice>()) return {part->size, part->vector};
  if (const auto* nested = expr.as<Segments>()) return {nested->offsets};
  if (const auto* counted = expr.as<Range>()) return {counted->end};
  if (const auto* asked = expr.as<Length>()) return {asked->vector};
  if (const auto* checked = expr.as<Check>()) return {checked->value};
  if (const auto* labelled = expr.as<As>()) return {labelled->operand};
  const auto* converted = expr.as<Cast>();
  return converted != nullptr ? Exprs{converted->operand} : Exprs();
}

}  // namespace

const For* mapping_loop(const Expr& vector) {
  const auto* built = vector.as<Result>();
  const auto* loop = built != nullptr ? built->builder.as<For>() : nullptr;
  if (loop == nullptr || loop->builder.as<NewBuilder>() == nullptr) return nullptr;
  const auto* merge = loop->body.body.as<Merge>();
  const bool is_map = as_builder(loop->builder.type())->kind == BuilderKind::append && merge != nullptr &&
                      merge->builder.is(loop->builder_parameter());
  return is_map ? loop : nullptr;
}

std::optional<std::int64_t> known_length(const Expr& vector) {
  return vector.type().is_vector() ? length_of(vector, 0) : std::nullopt;
}

// With no recursion, since a chain may be very long.
std::optional<std::int64_t> size_bound(const Expr& value, std::int64_t enough) {
  std::optional<std::int64_t> least;
  ExprSet seen;
  for (Exprs pending = {value}; !pending.empty() && !(least && *least <= enough);) {
    const Expr node = pending.back();
    pending.pop_back();
    if (!seen.insert(node).second) continue;
    if (const auto size = known_size(node)) least = std::min(least.value_or(*size), *size);
    for (const Expr& bound : bounds_of(node)) pending.push_back(bound);
  }
  return least;
}

std::optional<Expr> length_if_consecutive(const Expr& vector) {
  const For* loop = mapping_loop(vector);
  const auto* counted = loop != nullptr && loop->inputs.size() == 1 ? loop->inputs[0].as<Range>() : nullptr;
  if (counted == nullptr) return std::nullopt;
  const auto is = [](const Expr& bound, std::int64_t n) { return literal_value(bound) == Scalar::of(n); };
  const Expr& element = loop->body.body.as<Merge>()->value;
  const bool counts = is(counted->start, 0) && is(counted->stride, 1) && element.is(loop->element(0));
  return counts ? std::optional(max(counted->end, 0)) : std::nullopt;
}

}  // namespace spotweld::ir
