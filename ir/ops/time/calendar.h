// The Gregorian calendar, as IR. Every operand is an atom, and unless it is said otherwise an i64.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ir/ops/numbers/wide.h"

namespace spotweld::ir::ops {

/// The calendar repeats after an era of 400 years.
inline constexpr std::int64_t kDaysInEra = 146'097;
inline constexpr std::int64_t kSecondsInDay = 86'400;

inline constexpr int kSunday = 0;
inline constexpr int kMonday = 1;

/// `x / divisor` rounded down, and what is left. The divisor is positive.
WideArithmetic::Division divide_floored(WideArithmetic& math, const Expr& x, std::int64_t divisor);

/// The day that lies `months` after `day`, where both count from 1970-01-01. A day past the end of the new
/// month becomes its last.
Expr add_months(WideArithmetic& math, const Expr& day, const Expr& months);

/// The year has the type of the day that it came from. The others are u32s, which count from 1.
struct CivilDate {
  Expr year;
  Expr month;
  Expr day;
  Expr day_of_year;
};

/// Of an i32 or an i64 day since 1970-01-01.
CivilDate civil_date(WideArithmetic& math, const Expr& day);
/// The way back, from integers of any type. The day may lie past its month.
Expr day_number(WideArithmetic& math, const Expr& year, const Expr& month, const Expr& day);

/// The i64 from 0 to 6, for an i32 or an i64 day.
Expr days_into_week(const Expr& day, int first_weekday);
/// These take integers of any type.
Expr leaps(const Expr& year);
Expr length_of_month(const Expr& year, const Expr& month);

/// The seconds by which a zone is ahead of UTC, if its name says so: "UTC" or "+01:00".
std::optional<std::int64_t> fixed_offset(std::string_view zone);

}  // namespace spotweld::ir::ops
