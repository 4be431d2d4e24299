// What the compiler knows of logical types beyond the public `LogicalType`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "spotweld/type.h"

namespace spotweld::ir {

inline constexpr int kMostDigits = 38;
/// Decimals of up to so many digits are stored, and computed, in 64 bits.
inline constexpr int kMostNarrowDigits = 18;

enum WordPart : std::uint8_t { kLowWord, kHighWord };
enum IntervalPart : std::uint8_t { kMonths, kDays, kTicks };

/// The bits of half-precision floats.
inline constexpr std::int64_t kHalfMagnitude = 0x7FFF;
inline constexpr std::int64_t kHalfInfinity = 0x7C00;
inline constexpr std::int64_t kHalfNan = 0x7E00;

/// Intervals compare as if every month had so many days.
inline constexpr std::int64_t kDaysInMonth = 30;

/// Their names in IR text.
std::string_view name_of(LogicalKind kind);
std::string_view name_of(TimeUnit unit);
std::optional<LogicalKind> find_logical_kind(std::string_view name);
std::optional<TimeUnit> find_time_unit(std::string_view name);

/// How many of the unit `fine` make one of `coarse`, which must be no shorter.
std::int64_t ticks_in(TimeUnit coarse, TimeUnit fine);

/// The scalar, or the struct of them, as which values are stored.
Type storage_of(const LogicalType& logical);

/// A logical type as IR text.
std::string logical_to_text(const Type& type);

/// Whether `type` is a date, a time of day, a timestamp, a duration or an interval.
bool is_temporal(const Type& type);

}  // namespace spotweld::ir
