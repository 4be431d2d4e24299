// The fields of a date or a time.
#pragma once

#include <cstdint>

#include "ir/ops/numbers/attempt.h"

namespace spotweld::ir::ops {

// clang-format off
/// In the order of the option of `date_part`.
enum class DatePart : std::uint8_t {
  year, quarter, month, day, day_of_year, day_of_week, iso_day_of_week, iso_year, iso_week, us_year, us_week,
  sunday_week, monday_week, days_in_month, is_leap_year,
  hour, minute, second, millisecond, microsecond, nanosecond, epoch, utc_offset, is_dst,
};
// clang-format on

/// Whether a time of day has no such part.
constexpr bool needs_calendar(DatePart part) { return part < DatePart::hour; }

struct WallClock;

/// An i64, or a bool for a question, of the atom `time` and its clock. It is a lazy graph.
Expr date_part(Attempt& attempt, const Expr& time, const WallClock& clock, DatePart part);

}  // namespace spotweld::ir::ops
