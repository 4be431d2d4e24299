// The Gregorian calendar, as IR. Every operand is an i64 atom, and so is every result.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ir/ops/numbers/wide.h"

namespace spotweld::ir::ops {

/// The calendar repeats after an era of 400 years.
inline constexpr std::int64_t kDaysInEra = 146'097;

/// `x / divisor` rounded down, and what is left. The divisor is positive.
WideArithmetic::Division divide_floored(WideArithmetic& math, const Expr& x, std::int64_t divisor);

/// The day that lies `months` after `day`, where both count from 1970-01-01. A day past the end of the new
/// month becomes its last.
Expr add_months(WideArithmetic& math, const Expr& day, const Expr& months);

/// The seconds by which a zone is ahead of UTC, if its name says so: "UTC" or "+01:00".
std::optional<std::int64_t> fixed_offset(std::string_view zone);

}  // namespace spotweld::ir::ops
