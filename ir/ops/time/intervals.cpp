#include "ir/ops/time/intervals.h"

#include <cstdint>

#include "ir/core/logical_type.h"
#include "ir/ops/time/calendar.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

// Whole days, and the ticks that are left.
WideArithmetic::Division in_days(WideArithmetic& math, const Expr& interval) {
  const auto [months, days, ticks] = parts_of_interval(math, interval);
  const auto [more, rest] =
      divide_floored(math, ticks, ticks_in(TimeUnit::day, interval.type().logical().unit));
  return {math.name(months * kDaysInMonth + days + more), rest};
}

}  // namespace

IntervalParts parts_of_interval(WideArithmetic& math, const Expr& interval) {
  const Expr stored = math.name(as_stored(interval));
  const auto part = [&](IntervalPart which) { return math.name(cast(i64, stored[which])); };
  return {part(kMonths), part(kDays), part(kTicks)};
}

Expr make_interval(Attempt& attempt, const IntervalParts& parts, TimeUnit unit) {
  const Exprs stored = {attempt.checked_narrow(parts.months, i32), attempt.checked_narrow(parts.days, i32),
                        parts.ticks};
  return attempt.name(as(Type::interval(unit), tuple(stored)));
}

Expr interval_order(const Expr& interval) {
  WideArithmetic math;
  const auto [days, ticks] = in_days(math, interval);
  return math.in(tuple({days, ticks * ticks_in(interval.type().logical().unit, TimeUnit::nanosecond)}));
}

Expr canonical_interval(const Expr& interval) {
  WideArithmetic math;
  const auto narrow = [&](const Expr& x) { return math.name(max(min(x, INT32_MAX), INT32_MIN)); };
  const auto [all_days, ticks] = in_days(math, interval);
  const Expr months = narrow(divide_floored(math, all_days, kDaysInMonth).quotient);
  const Expr days_left = math.name(all_days - months * kDaysInMonth);
  const Expr days = narrow(days_left);
  const Expr rest = ticks + (days_left - days) * ticks_in(TimeUnit::day, interval.type().logical().unit);
  return math.in(tuple({cast(i32, months), cast(i32, days), rest}));
}

}  // namespace spotweld::ir::ops
