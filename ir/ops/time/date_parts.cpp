#include "ir/ops/time/date_parts.h"

#include <string_view>

#include <fmt/format.h>

#include "ir/ops/basic/arguments.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/time/calendar.h"
#include "ir/ops/time/wall_clock.h"
#include "ir/ops/time/zones.h"

namespace spotweld::ir::ops {
namespace {
namespace date_parts {

using enum DatePart;

// A week belongs to the year of its fourth day.
CivilDate middle_of_week(WideArithmetic& math, const Expr& days, int first_weekday) {
  const Expr start = cast(ScalarKind::i64, days) - days_into_week(days, first_weekday);
  return civil_date(math, math.name(start + 3));
}

Expr calendar_part(WideArithmetic& math, const Expr& days, DatePart part) {
  if (part == day_of_week) return days_into_week(days, kSunday);
  if (part == iso_day_of_week) return days_into_week(days, kMonday) + 1;
  if (part >= iso_year && part <= us_week) {
    const CivilDate middle = middle_of_week(math, days, part <= iso_week ? kMonday : kSunday);
    return part == iso_year || part == us_year ? middle.year : (middle.day_of_year + 6) / 7;
  }
  const CivilDate date = civil_date(math, days);
  if (part == year) return date.year;
  if (part == quarter) return (date.month + 2) / 3;
  if (part == month) return date.month;
  if (part == day) return date.day;
  if (part == day_of_year) return date.day_of_year;
  if (part == is_leap_year) return leaps(date.year);
  if (part == days_in_month) return length_of_month(date.year, date.month);
  const Expr into_week = days_into_week(days, part == sunday_week ? kSunday : kMonday);
  return (date.day_of_year + 6 - cast(ScalarKind::u32, into_week)) / 7;
}

Expr clock_part(Attempt& attempt, const Expr& time, const WallClock& clock, DatePart part) {
  const Expr seconds = cast(ScalarKind::u32, clock.seconds());
  if (part == hour) return seconds / 3'600;
  if (part == minute) return seconds / 60 % 60;
  if (part == second) return seconds % 60;
  if (part == millisecond) return clock.fraction(TimeUnit::millisecond);
  if (part == microsecond) return clock.fraction(TimeUnit::microsecond);
  if (part == nanosecond) return clock.fraction(TimeUnit::nanosecond);
  if (part == utc_offset) return *clock.offset;
  const Expr instant = epoch_seconds(attempt, time);
  return part == epoch ? instant : TimeZone(time.type().logical().zone).is_dst_at(attempt, instant);
}

Expr part_of(std::string_view operation, const Expr& time, DatePart part) {
  expect_clock(operation, time.type().non_null(), needs_calendar(part));
  return propagate_nulls({time}, [&](const Exprs& one) {
    Attempt attempt;
    const Expr value = date_part(attempt, one[0], read_clock(attempt, one[0]), part);
    return attempt.finish(operation, value);
  });
}

}  // namespace date_parts
}  // namespace

Expr date_part(Attempt& attempt, const Expr& time, const WallClock& clock, DatePart part) {
  const Expr value = needs_calendar(part) ? date_parts::calendar_part(attempt, clock.day, part)
                                          : date_parts::clock_part(attempt, time, clock, part);
  return value.type() == ScalarKind::boolean ? value : cast(ScalarKind::i64, value);
}

void declare_date_parts(Operations& operations) {
  operations.add(
      "date_part(t, part: year|quarter|month|day|day_of_year|day_of_week|iso_day_of_week|iso_year|iso_week|"
      "us_year|us_week|sunday_week|monday_week|days_in_month|is_leap_year|hour|minute|second|millisecond|"
      "microsecond|nanosecond|epoch|utc_offset|is_dst)",
      "That part of a date, a time of day or a timestamp, in its zone",
      [](const Call& a) { return date_parts::part_of("date_part", a[0], a.option<DatePart>("part")); });
  const auto add = [&](std::string_view name, std::string_view summary, DatePart part) {
    operations.add(fmt::format("{}(t)", name), summary,
                   [=](const Call& a) { return date_parts::part_of(name, a[0], part); });
  };
  add("year", "The year", DatePart::year);
  add("month", "The month, from 1", DatePart::month);
  add("day", "The day of the month, from 1", DatePart::day);
}

}  // namespace spotweld::ir::ops
