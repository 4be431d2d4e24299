// Moving a time to a boundary of the calendar or the clock, or by whole months.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "ir/core/logical_type.h"
#include "ir/ops/basic/arguments.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/numbers/floored.h"
#include "ir/ops/time/calendar.h"
#include "ir/ops/time/times.h"
#include "ir/ops/time/wall_clock.h"
#include "ir/ops/time/zones.h"

namespace spotweld::ir::ops {
namespace {
namespace time_rounding {

// clang-format off
enum class Step : std::uint8_t {
  year, quarter, month, week, sunday_week, day, hour, minute, second, millisecond, microsecond,
};
// clang-format on
constexpr std::string_view kUnitOption =
    "unit: year|quarter|month|week|sunday_week|day|hour|minute|second|millisecond|microsecond";
enum class Mode : std::uint8_t { floor, ceil, half_down, half_up };

int months_in(Step step) { return step == Step::year ? 12 : step == Step::quarter ? 3 : 1; }
bool is_week(Step step) { return step == Step::week || step == Step::sunday_week; }
int first_weekday(Step step) { return step == Step::week ? kMonday : kSunday; }
/// Of a step that is a week or shorter.
TimeUnit unit_in(Step step) {
  return static_cast<TimeUnit>(std::max(static_cast<int>(step) - static_cast<int>(Step::day), 0));
}

Expr first_day(WideArithmetic& math, const Expr& day, Step step) {
  if (step == Step::day) return day;
  const Expr wide = cast(ScalarKind::i64, day);
  if (is_week(step)) return wide - days_into_week(day, first_weekday(step));
  const CivilDate date = civil_date(math, day);
  if (step != Step::quarter)
    return wide + 1 - cast(ScalarKind::i64, step == Step::year ? date.day_of_year : date.day);
  return day_number(math, date.year, (date.month - 1) / 3 * 3 + 1, integer(1));
}

// A reading keeps its offset if the zone has that then, so that an hour that is repeated keeps its times
// apart.
Expr time_near(Attempt& attempt, WallClock clock, const Type& type) {
  if (const TimeZone zone(type.logical().zone); clock.offset && !zone.is_fixed()) {
    const Expr reading = attempt.name(cast(ScalarKind::i64, clock.day) * kSecondsInDay + clock.seconds());
    const Expr stays = zone.offset_at(attempt, attempt.name(reading - *clock.offset)) == *clock.offset;
    clock.offset = attempt.name(if_else(stays, *clock.offset, zone.offset_of_local(attempt, reading)));
  }
  return time_at(attempt, clock, type);
}

Expr truncated(const Expr& time, Step step) {
  Attempt attempt;
  WallClock clock = read_clock(attempt, time);
  if (step <= Step::day) {
    clock = {attempt.name(first_day(attempt, clock.day, step)), integer(0), clock.unit, std::nullopt};
  } else {
    if (unit_in(step) >= clock.unit) return time;
    clock.ticks = attempt.name(clock.ticks - clock.ticks % ticks_in(unit_in(step), clock.unit));
  }
  return attempt.finish("date_trunc", time_near(attempt, clock, time.type()));
}

Expr months_later(const Expr& time, const Expr& count) {
  Attempt attempt;
  const Expr months = attempt.name(as_count(count));
  attempt.require(unary(UnaryOp::abs, months) < kHugeCount);
  WallClock clock = read_clock(attempt, time);
  clock.day = add_months(attempt, attempt.name(cast(ScalarKind::i64, clock.day)), months);
  clock.offset = std::nullopt;
  const Expr moved = time_at(attempt, clock, time.type());
  const bool has_zone = !time.type().logical().zone.empty();
  return attempt.finish("add_months", has_zone ? if_else(months == 0, time, moved) : moved);
}

/// The multiples on either side of a time, in ticks since 1970 on its clock.
struct Neighbours {
  Expr below;
  Expr above;
};

class Grid {
 public:
  Grid(Attempt& attempt, TimeUnit unit) : attempt_(attempt), unit_(unit) {}

  Expr ticks_of(const WallClock& clock) {
    return attempt_.checked_add(days_as_ticks(clock.day), time_of_day(clock));
  }

  Neighbours by_ticks(const Expr& time, const WallClock& origin, const Expr& multiple, Step step) {
    const Expr size =
        attempt_.checked_multiply(multiple, ticks_in(unit_in(step), unit_) * (is_week(step) ? 7 : 1));
    const Expr since = attempt_.checked_subtract(time, ticks_of(origin));
    const Expr below = attempt_.checked_subtract(time, attempt_.name(floor_modulo(since, size)));
    return {below, attempt_.name(below + size)};
  }

  Neighbours by_months(const WallClock& clock, const Expr& time, const WallClock& origin,
                       const Expr& multiple, Step step) {
    const auto month_number = [&](const Expr& day) {
      const CivilDate date = civil_date(attempt_, day);
      return cast(ScalarKind::i64, date.year) * 12 + cast(ScalarKind::i64, date.month);
    };
    const Expr start = attempt_.name(cast(ScalarKind::i64, origin.day));
    const auto after = [&](const Expr& months) {
      return attempt_.checked_add(days_as_ticks(add_months(attempt_, start, attempt_.name(months))),
                                  time_of_day(origin));
    };
    const Expr size = multiple * months_in(step);
    const Expr passed = month_number(clock.day) - month_number(origin.day);
    const Expr months = passed - floor_modulo(passed, size);
    const Expr near = after(months);
    const Expr other = after(if_else(near > time, months - size, months + size));
    return {min(near, other), max(near, other)};
  }

 private:
  Expr days_as_ticks(const Expr& day) {
    return change_unit(attempt_, attempt_.name(cast(ScalarKind::i64, day)), TimeUnit::day, unit_);
  }
  Expr time_of_day(const WallClock& clock) { return change_unit(attempt_, clock.ticks, clock.unit, unit_); }

  Attempt& attempt_;
  TimeUnit unit_;
};

Expr rounded(const Exprs& x, Step step, Mode mode) {
  const Expr& time = x[0];
  Attempt attempt;
  const Expr multiple =
      attempt.name(require(x[1] > 0, as_count(x[1]),
                           {ErrorCode::invalid_value, "round_time", "the multiple is {0}, below 1"}, {x[1]}));
  const WallClock clock = read_clock(attempt, time);
  // The first of January 1970 was a Thursday.
  const Expr epoch = integer(is_week(step) ? first_weekday(step) - 4 : 0);
  const WallClock origin =
      x.size() > 2 ? read_clock(attempt, x[2]) : WallClock{epoch, integer(0), TimeUnit::second, std::nullopt};
  const TimeUnit unit = std::max({clock.unit, origin.unit, unit_in(step)});
  Grid grid(attempt, unit);
  const Expr now = grid.ticks_of(clock);
  const auto [below, above] = step <= Step::month ? grid.by_months(clock, now, origin, multiple, step)
                                                  : grid.by_ticks(now, origin, multiple, step);
  const Expr goes_up = mode == Mode::floor       ? literal(false)
                       : mode == Mode::ceil      ? now > below
                       : mode == Mode::half_down ? now - below > above - now
                                                 : now - below >= above - now;
  attempt.require(is_not(goes_up) | (above > below));
  const auto [day, ticks] =
      divide_floored(attempt, attempt.name(if_else(goes_up, above, below)), ticks_in(TimeUnit::day, unit));
  const WallClock result{day, ticks, unit, step > Step::day ? clock.offset : std::nullopt};
  if (time.type().is(LogicalKind::time)) attempt.require(day == 0);
  return attempt.finish("round_time", time_near(attempt, result, time.type()));
}

Expr round_time(const Call& a) {
  const auto step = a.option<Step>("unit");
  const Type& type = a[0].type().non_null();
  expect_clock("round_time", type, step < Step::day);
  expect_integer("round_time", "the multiple", a[1].type().non_null());
  Exprs values = a.values;
  if (const std::optional<Expr> origin = a.optional(2)) {
    const Type& given = origin->type().non_null();
    if (!common_time_type(type, given))
      type_error("round_time", fmt::format("{} is no origin for {}", given.to_string(), type.to_string()));
    if (const std::string& zone = type.logical().zone; !zone.empty()) {
      values[2] = propagate_nulls({*origin}, [&](const Exprs& one) {
        return as(Type::timestamp(given.logical().unit, zone), one[0]);
      });
    }
  }
  return propagate_nulls(values, [&](const Exprs& x) { return rounded(x, step, a.option<Mode>("mode")); });
}

}  // namespace time_rounding
}  // namespace

void declare_time_rounding(Operations& operations) {
  using time_rounding::kUnitOption, time_rounding::Step;
  operations.add(fmt::format("date_trunc(t, {})", kUnitOption),
                 "The start of the unit that holds `t`, in its type. A `week` starts on Monday",
                 [](const Call& a) {
                   const auto step = a.option<Step>("unit");
                   expect_clock("date_trunc", a[0].type().non_null(), step < Step::day);
                   return propagate_nulls(
                       a.values, [&](const Exprs& one) { return time_rounding::truncated(one[0], step); });
                 });
  operations.add(
      fmt::format("round_time(t, multiple, {}, mode: floor|ceil|half_down|half_up, origin?)", kUnitOption),
      "`t` rounded to a multiple of so many units from the origin, by default 1970's first",
      time_rounding::round_time);
  operations.add("add_months(t, count)",
                 "`t` so many months later, in its type, but no later than a month's last day",
                 [](const Call& a) {
                   expect_clock("add_months", a[0].type().non_null(), true);
                   expect_integer("add_months", "the count", a[1].type().non_null());
                   return propagate_nulls(
                       a.values, [](const Exprs& x) { return time_rounding::months_later(x[0], x[1]); });
                 });
}

}  // namespace spotweld::ir::ops
