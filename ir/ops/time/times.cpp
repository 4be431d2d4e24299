#include "ir/ops/time/times.h"

#include <algorithm>

#include "ir/core/logical_type.h"
#include "ir/ops/numbers/floored.h"
#include "ir/ops/numbers/half.h"
#include "ir/ops/time/calendar.h"
#include "ir/ops/time/intervals.h"
#include "ir/ops/time/zones.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;
using LogicalKind::date, LogicalKind::duration, LogicalKind::interval, LogicalKind::timestamp;

bool is_instant(const Type& type) { return type.is(date) || type.is(timestamp); }
bool is_span(const Type& type) { return type.is(duration) || type.is(interval); }
bool is_whole(const Type& type) { return type.is_scalar() && is_integer(type.scalar()); }

TimeUnit unit_of(const Expr& x) { return x.type().logical().unit; }
const std::string& zone_of(const Expr& x) { return x.type().logical().zone; }
TimeUnit at_least_microseconds(TimeUnit unit) { return std::max(unit, TimeUnit::microsecond); }

// An i64 atom, of anything temporal but an interval.
Expr ticks_of(WideArithmetic& math, const Expr& x) { return math.name(cast(i64, as_stored(x))); }

Expr count_of(Attempt& attempt, const Expr& integer) {
  return attempt.checked_narrow(attempt.resized(integer, integer.type() == u64), i64);
}

Expr ticks_in_unit(Attempt& attempt, const Expr& x, TimeUnit unit) {
  return change_unit(attempt, ticks_of(attempt, x), unit_of(x), unit);
}

Expr from_ticks(Attempt& attempt, const Expr& ticks, const Type& type) {
  if (type.is(LogicalKind::time))
    attempt.require((ticks >= 0) & (ticks < ticks_in(TimeUnit::day, type.logical().unit)));
  return attempt.name(as(type.with_origin({}), attempt.checked_narrow(ticks, stored_type(type).scalar())));
}

IntervalParts span_parts(Attempt& attempt, const Expr& span, TimeUnit unit) {
  if (span.type().is(interval)) {
    const auto [months, days, ticks] = parts_of_interval(attempt, span);
    return {months, days, change_unit(attempt, ticks, unit_of(span), unit)};
  }
  if (unit_of(span) == TimeUnit::day) return {integer(0), ticks_of(attempt, span), integer(0)};
  return {integer(0), integer(0), ticks_in_unit(attempt, span, unit)};
}

Expr interval_to_ticks(Attempt& attempt, const Expr& span, TimeUnit unit) {
  const auto [months, days, ticks] = span_parts(attempt, span, unit);
  attempt.require(months == 0);
  return attempt.checked_add(change_unit(attempt, days, TimeUnit::day, unit), ticks);
}

// The zone's offset, in ticks of a second or less, at an instant or at a reading of its clocks.
Expr offset_ticks(Attempt& attempt, const TimeZone& zone, const Expr& ticks, TimeUnit unit, bool is_local) {
  const std::int64_t in_second = ticks_in(TimeUnit::second, unit);
  const Expr seconds = zone.is_fixed() ? ticks : divide_floored(attempt, ticks, in_second).quotient;
  return attempt.name((is_local ? zone.offset_of_local(attempt, seconds) : zone.offset_at(attempt, seconds)) *
                      in_second);
}

// Gaining or losing a zone keeps the clock's reading.
Expr convert_instant(Attempt& attempt, const Expr& x, const Type& type) {
  const std::string new_zone = type.is(LogicalKind::time) ? "" : type.logical().zone;
  const TimeZone zone(new_zone.empty() != zone_of(x).empty() ? new_zone + zone_of(x) : "");
  const TimeUnit unit = zone.is_utc() ? unit_of(x) : std::max(unit_of(x), TimeUnit::second);
  Expr ticks = ticks_in_unit(attempt, x, unit);
  if (!zone.is_utc()) {
    const Expr offset = offset_ticks(attempt, zone, ticks, unit, !new_zone.empty());
    ticks = new_zone.empty() ? attempt.checked_add(ticks, offset) : attempt.checked_subtract(ticks, offset);
  }
  if (type.is(LogicalKind::time)) {
    attempt.require_exact(literal(false));
    ticks = divide_floored(attempt, ticks, ticks_in(TimeUnit::day, unit)).remainder;
  }
  return from_ticks(attempt, change_unit(attempt, ticks, unit, type.logical().unit), type);
}

Expr combine(Attempt& attempt, BinaryOp op, const Expr& x, const Expr& y) {
  return op == BinaryOp::add ? attempt.checked_add(x, y) : attempt.checked_subtract(x, y);
}

Expr combine_in(Attempt& attempt, BinaryOp op, const Expr& x, const Expr& y, const Type& type) {
  const Expr first = ticks_in_unit(attempt, x, type.logical().unit);
  const Expr second = ticks_in_unit(attempt, y, type.logical().unit);
  return from_ticks(attempt, combine(attempt, op, first, second), type);
}

// Months come first, then days, and then the time.
Expr shift_by_interval(Attempt& attempt, BinaryOp op, const Expr& x, const Expr& span) {
  const TimeUnit unit = at_least_microseconds(unit_of(x));
  auto [months, days, ticks] = parts_of_interval(attempt, span);
  if (unit_of(span) > unit) {
    const Failure lost{ErrorCode::invalid_value, std::string(operation_name(op)),
                       "the interval's nanoseconds do not suit " + x.type().to_string() +
                           "\n  hint: cast that to timestamp[ns]"};
    ticks = attempt.name(require(ticks % ticks_in(unit, unit_of(span)) == 0, ticks, lost));
  }
  const TimeZone zone(zone_of(x));
  const Expr start = ticks_in_unit(attempt, x, unit);
  const std::int64_t day = ticks_in(TimeUnit::day, unit);
  const Expr offset = offset_ticks(attempt, zone, start, unit, false);
  const Expr today = unit_of(x) == TimeUnit::day && zone.is_utc()
                         ? ticks_of(attempt, x)
                         : divide_floored(attempt, attempt.name(start + offset), day).quotient;
  const Expr zero = integer(0);
  const Expr moved = add_months(attempt, today, attempt.name(binary(op, zero, months)));
  const Expr by_days = attempt.checked_multiply(attempt.name(binary(op, moved - today, days)), day);
  Expr later = attempt.checked_add(start, by_days);
  if (!zone.is_fixed()) {
    const Expr reading = attempt.checked_add(later, offset);
    const Expr new_offset = offset_ticks(attempt, zone, reading, unit, true);
    later = attempt.checked_subtract(reading, attempt.name(if_else(by_days == 0, offset, new_offset)));
  }
  const Expr end = combine(attempt, op, later, change_unit(attempt, ticks, unit_of(span), unit));
  return from_ticks(attempt, end, Type::timestamp(unit, zone_of(x)));
}

std::optional<Expr> shift_instant(Attempt& attempt, BinaryOp op, const Expr& x, const Expr& y) {
  const Type& type = y.type();
  if (type.is(interval)) return shift_by_interval(attempt, op, x, y);
  if (is_whole(type) && unit_of(x) == TimeUnit::day)
    return from_ticks(attempt, combine(attempt, op, ticks_of(attempt, x), count_of(attempt, y)), x.type());
  if (!type.is(duration) &&
      !(type.is(LogicalKind::time) && op == BinaryOp::add && unit_of(x) == TimeUnit::day))
    return std::nullopt;
  if (x.type().is(date) && unit_of(y) == TimeUnit::day) return combine_in(attempt, op, x, y, x.type());
  const TimeUnit unit = std::max(unit_of(x), unit_of(y));
  return combine_in(attempt, op, x, y,
                    Type::timestamp(x.type().is(date) ? at_least_microseconds(unit) : unit, zone_of(x)));
}

std::optional<Expr> add_or_subtract(Attempt& attempt, BinaryOp op, const Expr& x, const Expr& y) {
  const Type& left = x.type();
  const Type& right = y.type();
  if (const std::optional<Type> common = common_time_type(left, right)) {
    const TimeUnit unit = common->logical().unit;
    if (common->is(interval)) {
      const IntervalParts first = span_parts(attempt, x, unit);
      const IntervalParts second = span_parts(attempt, y, unit);
      return make_interval(
          attempt,
          {combine(attempt, op, first.months, second.months), combine(attempt, op, first.days, second.days),
           combine(attempt, op, first.ticks, second.ticks)},
          unit);
    }
    if (op == BinaryOp::add && !common->is(duration)) return std::nullopt;
    if (common->is(date)) return ticks_of(attempt, x) - ticks_of(attempt, y);
    return combine_in(attempt, op, x, y, Type::duration(unit));
  }
  if (is_instant(left)) return shift_instant(attempt, op, x, y);
  if (left.is(LogicalKind::time) && is_span(right)) {
    const TimeUnit unit = std::max(unit_of(x), unit_of(y));
    const Expr span = convert_time(attempt, y, Type::duration(unit)).value();
    return combine_in(attempt, op, x, span, Type::time(unit));
  }
  const bool can_swap = op == BinaryOp::add && (is_instant(right) || right.is(LogicalKind::time));
  return can_swap ? add_or_subtract(attempt, op, y, x) : std::nullopt;
}

// As in NumPy, the result is truncated.
Expr scale_by_float(Attempt& attempt, BinaryOp op, const Expr& span, const Expr& factor) {
  const Expr scaled = attempt.name(binary(op, cast(f64, ticks_of(attempt, span)), cast(f64, factor)));
  attempt.require(unary(UnaryOp::abs, scaled) < literal(0x1p63));
  return from_ticks(attempt, attempt.name(cast(i64, scaled)), span.type());
}

std::optional<Expr> multiply_span(Attempt& attempt, const Expr& span, const Expr& factor) {
  if (span.type().is(duration) && is_wide_float(factor.type()))
    return scale_by_float(attempt, BinaryOp::multiply, span, factor);
  if (!is_span(span.type()) || !is_whole(factor.type())) return std::nullopt;
  const auto times = [&, count = count_of(attempt, factor)](const Expr& part) {
    return attempt.checked_multiply(part, count);
  };
  if (span.type().is(duration)) return from_ticks(attempt, times(ticks_of(attempt, span)), span.type());
  const auto [months, days, ticks] = parts_of_interval(attempt, span);
  return make_interval(attempt, {times(months), times(days), times(ticks)}, unit_of(span));
}

std::optional<Expr> divide_duration(Attempt& attempt, BinaryOp op, const Expr& x, const Expr& y) {
  if (!x.type().is(duration)) return std::nullopt;
  if (y.type().is(duration)) {
    const TimeUnit unit = std::max(unit_of(x), unit_of(y));
    const auto real = [&](const Expr& z) {
      return cast(f64, ticks_of(attempt, z)) * ticks_in(unit_of(z), unit);
    };
    if (op == BinaryOp::divide) return real(x) / real(y);
    const Expr dividend = ticks_in_unit(attempt, x, unit);
    return from_ticks(attempt, attempt.name(dividend % ticks_in_unit(attempt, y, unit)),
                      Type::duration(unit));
  }
  if (op != BinaryOp::divide) return std::nullopt;
  if (is_wide_float(y.type())) return scale_by_float(attempt, op, x, y);
  if (!is_whole(y.type())) return std::nullopt;
  const Expr ticks = ticks_of(attempt, x);
  const Expr count = count_of(attempt, y);
  attempt.require((ticks != INT64_MIN) | (count != -1));
  return from_ticks(attempt, attempt.name(ticks / count), x.type());
}

}  // namespace

Expr change_unit(Attempt& attempt, const Expr& ticks, TimeUnit from, TimeUnit to) {
  if (from <= to) return attempt.checked_multiply(ticks, ticks_in(from, to));
  const auto [whole, rest] = divide_floored(attempt, ticks, ticks_in(to, from));
  attempt.require_exact(rest == 0);
  return whole;
}

std::optional<Type> common_time_type(const Type& left, const Type& right) {
  if (!is_temporal(left) || !is_temporal(right)) return std::nullopt;
  const TimeUnit unit = std::max(left.logical().unit, right.logical().unit);
  if (left.is(LogicalKind::time) && right.is(LogicalKind::time)) return Type::time(unit);
  if (left.is(date) && right.is(date)) return Type::date();
  if (left.is(duration) && right.is(duration)) return Type::duration(unit);
  if (is_span(left) && is_span(right)) return Type::interval(unit);
  if (!is_instant(left) || !is_instant(right) || left.logical().zone.empty() != right.logical().zone.empty())
    return std::nullopt;
  return Type::timestamp(unit, right.logical().zone);
}

std::optional<Expr> convert_time(Attempt& attempt, const Expr& x, const Type& type) {
  const Type& from = x.type();
  const TimeUnit unit = type.logical().unit;
  if (is_whole(from) && !type.is(interval)) return from_ticks(attempt, count_of(attempt, x), type);
  if (is_instant(from) && (is_instant(type) || type.is(LogicalKind::time)))
    return convert_instant(attempt, x, type);
  if (!common_time_type(from, type)) return std::nullopt;
  if (type.is(interval)) return make_interval(attempt, span_parts(attempt, x, unit), unit);
  // A time of day always fits another unit, as does SQL's 24:00:00, which `from_ticks` would refuse.
  if (type.is(LogicalKind::time)) {
    const Expr ticks = ticks_in_unit(attempt, x, unit);
    return attempt.name(as(type.with_origin({}), cast(stored_type(type).scalar(), ticks)));
  }
  return from_ticks(attempt,
                    from.is(interval) ? interval_to_ticks(attempt, x, unit) : ticks_in_unit(attempt, x, unit),
                    type);
}

Expr compare_times(BinaryOp op, const Expr& left, const Expr& right) {
  if (unit_of(left) > unit_of(right)) return compare_times(mirrored(op), right, left);
  WideArithmetic math;
  if (left.type().is(interval) || right.type().is(interval)) {
    const auto order = [&](const Expr& span) {
      if (span.type().is(interval)) return math.name(interval_order(span));
      const auto [days, rest] =
          divide_floored(math, ticks_of(math, span), ticks_in(TimeUnit::day, unit_of(span)));
      return math.name(tuple({days, rest * ticks_in(unit_of(span), TimeUnit::nanosecond)}));
    };
    const Expr x = order(left);
    const Expr y = order(right);
    return math.in(if_else(x[0] == y[0], binary(op, x[1], y[1]), binary(op, x[0], y[0])));
  }
  if (unit_of(left) == unit_of(right) && stored_type(left.type()) == stored_type(right.type()))
    return binary(op, as_stored(left), as_stored(right));
  const Expr coarse = ticks_of(math, left);
  const Expr holds =
      math.compare_scaled(op, coarse, ticks_in(unit_of(left), unit_of(right)), ticks_of(math, right));
  return math.in(holds);
}

std::optional<Expr> time_arithmetic(BinaryOp op, const Expr& left, const Expr& right,
                                    OnOverflow on_overflow) {
  Attempt attempt;
  const Expr x = attempt.name(left);
  const Expr y = attempt.name(right);
  std::optional<Expr> value;
  if (op == BinaryOp::add || op == BinaryOp::subtract) value = add_or_subtract(attempt, op, x, y);
  if (op == BinaryOp::multiply)
    value = is_span(x.type()) ? multiply_span(attempt, x, y) : multiply_span(attempt, y, x);
  if (is_division(op)) value = divide_duration(attempt, op, x, y);
  return value ? std::optional(attempt.finish(operation_name(op), *value, on_overflow)) : std::nullopt;
}

std::optional<Expr> time_unary(UnaryOp op, const Expr& operand) {
  if (op == UnaryOp::negate && is_span(operand.type()))
    return time_arithmetic(BinaryOp::multiply, operand, integer(-1), OnOverflow::fail);
  if (op != UnaryOp::abs || !operand.type().is(duration)) return std::nullopt;
  Attempt attempt;
  const Expr size = attempt.name(unary(op, ticks_of(attempt, operand)));
  attempt.require(size >= 0);
  return attempt.finish("abs", from_ticks(attempt, size, operand.type()));
}

std::optional<Expr> floor_divide_duration(const Expr& left, const Expr& right, bool gives_remainder) {
  const bool by_count = is_whole(right.type()) && !gives_remainder;
  if (!left.type().is(duration) || !(by_count || right.type().is(duration))) return std::nullopt;
  const Type type = Type::duration(by_count ? unit_of(left) : std::max(unit_of(left), unit_of(right)));
  Attempt attempt;
  const Expr x = ticks_in_unit(attempt, left, type.logical().unit);
  const Expr given =
      by_count ? count_of(attempt, attempt.name(right)) : ticks_in_unit(attempt, right, type.logical().unit);
  const Expr y = attempt.name(require(given != 0, given, failures::division()));
  attempt.require((x != INT64_MIN) | (y != -1));
  if (gives_remainder) return attempt.finish("floormod", as(type, floor_modulo(x, y)));
  return attempt.finish("floordiv", as(by_count ? type : Type(i64), floor_divide(x, y)));
}

}  // namespace spotweld::ir::ops
