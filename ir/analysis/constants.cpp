#include "ir/analysis/constants.h"

#include <cmath>

#include "ir/core/build.h"
#include "ir/core/traverse.h"
#include "ir/data/elements.h"

namespace spotweld::ir {
namespace {

// Sees through the structs that a graph builds only to take them apart.
Expr forwarded(const Expr& expr) {
  const auto* field = expr.as<GetField>();
  if (field == nullptr) return expr;
  const Expr structure = forwarded(field->structure);
  const auto* built = structure.as<MakeStruct>();
  return built != nullptr ? forwarded(built->values[field->index]) : structure[field->index];
}

bool is_at_hand(const Expr& expr) {
  if (traits(expr).has_loop || expr.as<Variable>() != nullptr || expr.as<Extern>() != nullptr) return false;
  if (expr.as<Input>() != nullptr) return held_value(expr) != nullptr;
  bool are_all = true;
  for_each_child(expr, [&](const Expr& child) { are_all = are_all && is_at_hand(child); });
  return are_all;
}

}  // namespace

const Value* held_value(const Expr& expr) {
  const auto* data = expr.as<Input>();
  return data != nullptr && data->value->deferred() == nullptr ? data->value.get() : nullptr;
}

std::optional<Scalar> known_scalar(const Expr& expr) {
  const Value* data = held_value(expr);
  return data != nullptr && expr.type().is_scalar() ? std::optional(data->scalar()) : literal_value(expr);
}

std::optional<Value> known_value(const Expr& expr) {
  if (const Value* data = held_value(expr)) return *data;
  if (const std::optional<Scalar> number = literal_value(expr)) return Value(*number);
  if (const auto* labelled = expr.as<As>()) return known_value(labelled->operand);
  const auto* structure = expr.as<MakeStruct>();
  const auto* vector = expr.as<MakeVector>();
  if (structure == nullptr && vector == nullptr) return std::nullopt;
  Value::Fields parts;
  for (const Expr& written : structure != nullptr ? structure->values : vector->values) {
    const std::optional<Value> part = known_value(written);
    if (!part) return std::nullopt;
    parts.push_back(*part);
  }
  return structure != nullptr ? Value(std::move(parts)) : Value(make_vector(expr.type().element(), parts));
}

bool fits(Scalar number, ScalarKind kind) {
  const Scalar converted = convert(number, kind);
  const auto given = convert(number, ScalarKind::f64).as<double>();
  const auto found = convert(converted, ScalarKind::f64).as<double>();
  if (is_float(kind)) return std::isinf(found) == std::isinf(given);
  // The greatest 64-bit integers round to these, which lie beyond them.
  if (is_float(number.kind) && given >= (kind == ScalarKind::i64 ? 0x1p63 : 0x1p64)) return false;
  return convert(converted, number.kind) == number && found == given;
}

std::optional<Expr> value_at_hand(const Expr& expr) {
  const Expr value = forwarded(expr);
  return is_at_hand(value) ? std::optional(value) : std::nullopt;
}

std::optional<Expr> offsets_at_hand(const Expr& vectors) {
  const Expr value = forwarded(vectors);
  const auto* nested = value.as<Segments>();
  return nested != nullptr && is_at_hand(nested->offsets) ? std::optional(nested->offsets) : std::nullopt;
}

}  // namespace spotweld::ir
