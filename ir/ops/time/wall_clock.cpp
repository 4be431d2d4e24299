#include "ir/ops/time/wall_clock.h"

#include <algorithm>

#include <fmt/format.h>

#include "ir/core/logical_type.h"
#include "ir/ops/basic/arguments.h"
#include "ir/ops/time/calendar.h"
#include "ir/ops/time/times.h"
#include "ir/ops/time/zones.h"

namespace spotweld::ir::ops {

Expr WallClock::seconds() const {
  return cast(ScalarKind::i64, cast(ScalarKind::u64, ticks) / ticks_in(TimeUnit::second, unit));
}

Expr WallClock::fraction(TimeUnit in) const {
  const Expr own = cast(ScalarKind::u64, ticks) % ticks_in(TimeUnit::second, unit);
  return cast(ScalarKind::i64, in >= unit ? own * ticks_in(unit, in) : own / ticks_in(in, unit));
}

bool has_calendar(const Type& type) { return type.is(LogicalKind::date) || type.is(LogicalKind::timestamp); }

void expect_clock(std::string_view operation, const Type& type, bool needs_calendar) {
  expect_supported(type);
  if (has_calendar(type) || (!needs_calendar && type.is(LogicalKind::time))) return;
  type_error(operation, fmt::format("takes a date{} or a timestamp, not {}",
                                    needs_calendar ? "" : ", a time of day", type.to_string()));
}

WallClock read_clock(WideArithmetic& math, const Expr& time) {
  const Type& type = time.type();
  const TimeUnit own = type.logical().unit;
  const TimeUnit unit = std::max(own, TimeUnit::second);
  const Expr stored = math.name(as_stored(time));
  if (type.is(LogicalKind::date)) return {stored, integer(0), unit, integer(0)};
  if (type.is(LogicalKind::time))
    return {literal(std::int32_t{0}), math.name(cast(ScalarKind::i64, stored)), unit, integer(0)};
  const auto [whole, rest] = divide_floored(math, stored, ticks_in(TimeUnit::day, own));
  WallClock clock{whole, math.name(rest * ticks_in(own, unit)), unit, integer(0)};
  if (const TimeZone zone(type.logical().zone); !zone.is_utc()) {
    const std::int64_t in_day = ticks_in(TimeUnit::day, unit);
    clock.offset = zone.offset_at(math, math.name(whole * kSecondsInDay + clock.seconds()));
    const Expr local = math.name(clock.ticks + *clock.offset * ticks_in(TimeUnit::second, unit));
    const auto [carried, of_day] = divide_floored(math, local, in_day);
    clock.day = math.name(whole + carried);
    clock.ticks = of_day;
  }
  if (own >= TimeUnit::microsecond) clock.day = math.name(cast(ScalarKind::i32, clock.day));
  return clock;
}

Expr time_at(Attempt& attempt, const WallClock& clock, const Type& type) {
  const TimeUnit own = type.logical().unit;
  const Expr day = attempt.name(cast(ScalarKind::i64, clock.day));
  if (type.is(LogicalKind::date)) return convert_time(attempt, day, type).value();
  if (type.is(LogicalKind::time))
    return convert_time(attempt, change_unit(attempt, clock.ticks, clock.unit, own), type).value();
  const TimeZone zone(type.logical().zone);
  Expr ticks = clock.ticks;
  if (!type.logical().zone.empty()) {
    const std::int64_t in_second = ticks_in(TimeUnit::second, clock.unit);
    const Expr reading =
        attempt.name(day * kSecondsInDay + divide_floored(attempt, ticks, in_second).quotient);
    const Expr offset = clock.offset ? *clock.offset : zone.offset_of_local(attempt, reading);
    ticks = attempt.name(ticks - offset * in_second);
  }
  // A type's first day starts before its first time.
  const Expr borrowed = attempt.name(one_if(day < 0));
  const Expr whole = change_unit(attempt, attempt.name(day + borrowed), TimeUnit::day, own);
  const Expr rest = attempt.name(ticks - borrowed * ticks_in(TimeUnit::day, clock.unit));
  return convert_time(attempt, attempt.checked_add(whole, change_unit(attempt, rest, clock.unit, own)), type)
      .value();
}

Expr epoch_seconds(Attempt& attempt, const Expr& time) {
  const Expr stored = attempt.name(cast(ScalarKind::i64, as_stored(time)));
  return change_unit(attempt, stored, time.type().logical().unit, TimeUnit::second);
}

}  // namespace spotweld::ir::ops
