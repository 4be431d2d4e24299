#include <algorithm>
#include <optional>
#include <ostream>

#include <fmt/format.h>

#include <spotweld/arithmetic.h>
#include <spotweld/binding.h>
#include <spotweld/checked.h>
#include <spotweld/logical.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/field_names.h"
#include "bindings/cpp/operands.h"
#include "ir/core/logical_type.h"
#include "ir/data/leaves.h"
#include "ir/interpreter/interpreter.h"
#include "ir/ops/casts/casts.h"
#include "ir/ops/numbers/decimals.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/scalar/notation.h"

namespace spotweld {

using detail::unwrap;
using detail::wrap;
namespace ops = ir::ops;
namespace chrono = std::chrono;

namespace {

ir::Expr constant_of(const Value& value) { return ir::literals(unwrap(value), value.type()); }

}  // namespace

Decimal::Decimal(std::string_view text)
    : Decimal(Codec<Decimal>::decode(
          Value::parse(text, ops::decimal_type_of(text).value_or(Type::decimal(ir::kMostDigits, 0))))) {}

std::string Decimal::to_string() const { return Codec<Decimal>::encode(*this).format(); }

std::weak_ordering Decimal::operator<=>(const Decimal& other) const {
  if (scale == other.scale) return units <=> other.units;
  const auto holds = [&](ir::BinaryOp op) {
    const ir::Expr test = ops::compare_exact(op, constant_of(Codec<Decimal>::encode(*this)),
                                             constant_of(Codec<Decimal>::encode(other)));
    return ir::interpret(ir::Lambda{{}, test}, {}).scalar().as<bool>();
  };
  return holds(ir::BinaryOp::greater) <=> holds(ir::BinaryOp::less);
}

std::ostream& operator<<(std::ostream& stream, const Decimal& number) { return stream << number.to_string(); }

Value Codec<Decimal>::encode(const Decimal& number) {
  const bool is_i128 = number.precision == ir::kMostDigits + 1 && number.scale == 0;
  const Type type = is_i128 ? Type::i128() : Type::decimal(number.precision, number.scale);
  if (const ops::Int128 limit = ops::power_of_ten(is_i128 ? 0 : number.precision);
      !is_i128 && (number.units >= limit || number.units <= -limit))
    throw Error(ErrorCode::overflow, "decimal",
                fmt::format("{} units do not fit {}", number.units, type.to_string()));
  return wrap(ops::from_int128(number.units, number.precision > ir::kMostNarrowDigits), type);
}

Decimal Codec<Decimal>::decode(const Value& value) {
  const LogicalType& logical = value.type().logical();
  return {ops::to_int128(unwrap(value)),
          logical.kind == LogicalKind::i128 ? ir::kMostDigits + 1 : logical.precision, logical.scale};
}

Value Codec<Interval>::encode(const Interval& interval) {
  return Value::from_storage(
      type(), Value::structure({Value(interval.months), Value(interval.days), Value(interval.nanoseconds)}));
}

Interval Codec<Interval>::decode(const Value& value) {
  const Value parts = detail::convert_constant(value, type()).storage();
  return {parts[ir::kMonths].as<std::int32_t>(), parts[ir::kDays].as<std::int32_t>(),
          parts[ir::kTicks].as<std::int64_t>()};
}

Value Codec<chrono::year_month_day>::encode(chrono::year_month_day date) {
  if (!date.ok()) throw Error(ErrorCode::invalid_value, "date", "the calendar has no such day");
  return detail::time_of(type(), chrono::sys_days(date).time_since_epoch().count());
}

chrono::year_month_day Codec<chrono::year_month_day>::decode(const Value& value) {
  const chrono::sys_days day(detail::duration_of<chrono::days>(value));
  if (day < chrono::sys_days(chrono::year::min() / 1 / 1) ||
      day > chrono::sys_days(chrono::year::max() / 12 / 31))
    throw Error(ErrorCode::overflow, "date", value.format() + " does not fit a year_month_day");
  return day;
}

Value detail::time_of(const Type& type, std::int64_t count) {
  const bool holds_any = type.is(LogicalKind::timestamp) || type.is(LogicalKind::duration);
  return holds_any ? Value::from_storage(type, Value(count)) : convert_constant(Value(count), type);
}

std::int64_t detail::count_of(const Value& time, ScalarKind kind) {
  const ir::Scalar count = unwrap(time).scalar();
  if (!fits(count, kind)) {
    throw Error(ErrorCode::overflow, "std::chrono",
                fmt::format("{} does not fit a count of type {}", time.format(), name_of(kind)));
  }
  return count.as<std::int64_t>();
}

Value detail::interval_of_months(std::int64_t months) {
  const Value count = convert_number("months", Value(months), ScalarKind::i32);
  return Value::from_storage(Type::interval(TimeUnit::microsecond),
                             Value::structure({count, Value(0), Value(std::int64_t{0})}));
}

Value detail::decimals(const std::vector<Decimal>& numbers) {
  int whole = 0;
  int scale = 0;
  for (const Decimal& number : numbers) {
    whole = std::max(whole, number.precision - number.scale);
    scale = std::max(scale, number.scale);
  }
  const Type type = Type::decimal(std::clamp(whole + scale, 1, ir::kMostDigits), scale);
  std::vector<Value> values;
  for (const Decimal& number : numbers) {
    const Value given = Codec<Decimal>::encode(number);
    values.push_back(given.type() == type ? given : Value::parse(given.format(), type));
  }
  return Value::vector(type, values);
}

AnyLazy detail::in_unit_of(const Type& type, const AnyLazy& times) {
  const Type& given = payload_type(times);
  const TimeUnit unit = type.logical().unit;
  if (given.is_logical() && given.logical().unit == unit) return times;
  return cast(given.is(LogicalKind::timestamp) ? Type::timestamp(unit, given.logical().zone) : type, times);
}

AnyLazy try_cast(const Type& type, const AnyLazy& operand) {
  if (type.is_scalar()) return try_cast(type.scalar(), operand);
  return detail::broadcast(operand, [&](const ir::Expr& x) {
    return ops::to_nullable(ops::cast_value(x, type, ops::OnOverflow::null));
  });
}

AnyLazy cast(const Type& type, const AnyLazy& operand) {
  if (type.is_scalar()) return cast(type.scalar(), operand);
  if (detail::payload_type(operand) == type) return operand;
  return detail::broadcast(operand, [&](const ir::Expr& x) { return ops::cast_value(x, type); });
}

AnyLazy storage(const AnyLazy& operand) {
  const Type stored = ops::storage(ir::variable("x", detail::payload_type(operand))).type();
  return from_storage(stored, operand);
}

AnyLazy from_storage(const Type& type, const AnyLazy& stored) {
  if (const std::optional<Value> data = detail::held_data(stored))
    return AnyLazy(Value::from_storage(type, *data));
  return wrap(ir::with_origins(detail::relabelled(stored.type(), type), unwrap(stored)));
}

}  // namespace spotweld
