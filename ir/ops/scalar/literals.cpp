#include "ir/ops/scalar/literals.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "ir/core/logical_type.h"
#include "ir/interpreter/interpreter.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/numbers/decimals.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/scalar/notation.h"
#include "ir/ops/time/iso8601.h"

namespace spotweld::ir::ops {
namespace {

std::optional<Constant> exactly(const Constant& constant, const Type& type) {
  const Expr x = variable("x", constant.type);
  const Value found =
      interpret(Lambda{{x}, to_nullable(convert(x, type, Rounding::refused, OnOverflow::null))},
                std::array{constant.value});
  if (!found.fields()[kIsValid].scalar().as<bool>()) return std::nullopt;
  return Constant{found.fields()[kPayload], type};
}

// A time may be finer than the other side's unit.
Constant time_spelled(const std::string& text, const Type& other, Role role) {
  std::vector<Type> types = {other};
  for (const TimeUnit unit : {TimeUnit::microsecond, TimeUnit::nanosecond}) {
    if (other.is(LogicalKind::time)) types.push_back(Type::time(unit));
    if (other.is(LogicalKind::date) || other.is(LogicalKind::timestamp))
      types.push_back(Type::timestamp(unit, other.logical().zone));
    if (other.is(LogicalKind::duration) || other.is(LogicalKind::interval) || role == Role::operand)
      types.push_back(Type::interval(unit));
  }
  for (const Type& type : types) {
    if (const std::optional<Value> value = parse_time(text, type)) return {*value, type};
  }
  return {parse_value(text, other), other};
}

std::optional<Constant> decimal_spelled(const std::string& text) {
  const std::optional<Type> type = decimal_type_of(text);
  return type ? std::optional(Constant{parse_value(text, *type), *type}) : std::nullopt;
}

std::optional<Constant> spelled(const std::string& text, const Type& other, Role role) {
  if (is_temporal(other)) return time_spelled(text, other, role);
  if (other.is(LogicalKind::uuid)) return Constant{parse_value(text, other), other};
  if (other.is(LogicalKind::decimal)) return decimal_spelled(text);
  if (!other.is(LogicalKind::category)) return std::nullopt;
  const std::vector<std::string>& categories = other.logical().categories;
  if (role == Role::operand || std::ranges::find(categories, text) == categories.end()) return std::nullopt;
  return Constant{parse_value(text, other), other};
}

std::optional<Constant> numeric(const Constant& constant, const Type& other, Role role) {
  const Scalar number = constant.value.scalar();
  if (number.kind == ScalarKind::boolean) return std::nullopt;
  if (other.is(LogicalKind::f16))
    return Constant{interpret(Lambda{{}, convert(literal(number), other)}, {}), other};
  if (other.is(LogicalKind::category)) {
    const Type& values = other.category_values();
    return role == Role::peer && (values.is_scalar() || is_exact(values)) ? exactly(constant, other)
                                                                          : std::nullopt;
  }
  if (other.is(LogicalKind::duration) && role == Role::peer && number.bits == 0)
    return Constant{Scalar(), other};
  if (!other.is(LogicalKind::decimal)) return std::nullopt;
  if (is_integer(number.kind)) return exactly(constant, ScalarKind::i32);
  return role == Role::peer ? decimal_spelled(to_string(number)) : std::nullopt;
}

}  // namespace

std::optional<Constant> adopt(const Constant& constant, const Type& nullable_other, Role role) {
  const Type other = nullable_other.non_null().with_origin({});
  if (!other.is_logical() || other.is(LogicalKind::unsupported)) return std::nullopt;
  std::optional<Constant> meant;
  if (constant.type.is_string()) meant = spelled(format_value(constant.value, constant.type), other, role);
  if (constant.type.is_scalar()) meant = numeric(constant, other, role);

  // In the other side's type it costs least, and another constant compiles nothing.
  const Constant& own = meant ? *meant : constant;
  const bool is_convertible = (is_exact(own.type) && is_exact(other)) ||
                              (is_temporal(own.type) && common_logical_type(own.type, other));
  if (role == Role::operand || !is_convertible) return meant;
  const std::optional<Constant> alike = exactly(own, other);
  return alike ? alike : meant;
}

}  // namespace spotweld::ir::ops
