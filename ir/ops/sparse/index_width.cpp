#include "ir/ops/sparse/index_width.h"

#include <optional>
#include <utility>

#include "ir/data/leaves.h"
#include "ir/data/value.h"

namespace spotweld::ir::ops {
namespace {

const Value* held_value(const Expr& expr) {
  const auto* data = expr.as<Input>();
  return data != nullptr && data->value->deferred() == nullptr ? data->value.get() : nullptr;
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

ScalarKind index_kind_for(std::int64_t count) {
  return std::in_range<std::int32_t>(count) ? ScalarKind::i32 : ScalarKind::i64;
}

// With no recursion, since a chain may be very long.
ScalarKind index_kind_for(const Expr& vector) {
  bool has_bound = false;
  ExprSet seen;
  for (Exprs pending = {vector}; !pending.empty();) {
    const Expr node = pending.back();
    pending.pop_back();
    if (!seen.insert(node).second) continue;
    const auto size = known_size(node);
    if (size && index_kind_for(*size) == ScalarKind::i32) return ScalarKind::i32;
    has_bound |= size.has_value();
    for (const Expr& bound : bounds_of(node)) pending.push_back(bound);
  }
  return has_bound ? ScalarKind::i64 : ScalarKind::i32;
}

Expr checked_width(const std::string& operation, const Expr& count, ScalarKind kind) {
  const Failure too_wide{ErrorCode::out_of_range, operation,
                         "{0} columns need 64-bit indices\n"
                         "  hint: persist what gives their number, so that it is known beforehand"};
  return check(count <= cast(ScalarKind::i64, literal(identity(BinaryOp::min, kind))), count, too_wide,
               {count});
}

}  // namespace spotweld::ir::ops
