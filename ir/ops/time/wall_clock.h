// Dates, times of day and timestamps, as the day and the time that a clock in their zone shows.
#pragma once

#include <optional>
#include <string_view>

#include "ir/ops/numbers/attempt.h"

namespace spotweld::ir::ops {

/// Each part is an atom.
struct WallClock {
  Expr day;       ///< Since 1970. It is an i32 if every day of the type fits one, and otherwise an i64.
  Expr ticks;     ///< The i64 time of day.
  TimeUnit unit;  ///< That of the ticks, which is a second or shorter.
  /// The i64 seconds ahead of UTC. A reading that has none is taken in the zone of its type.
  std::optional<Expr> offset;

  [[nodiscard]] Expr seconds() const;
  /// Since the last whole second, in a unit that is shorter than one.
  [[nodiscard]] Expr fraction(TimeUnit in) const;
};

bool has_calendar(const Type& type);
/// Throws a type error about `operation` unless `type` is a date or a timestamp, or may be a time of day.
void expect_clock(std::string_view operation, const Type& type, bool needs_calendar);

/// `time` is an atom. A time of day has the day 0.
WallClock read_clock(WideArithmetic& math, const Expr& time);
/// The way back. The ticks may lie outside the day. A coarser unit rounds down.
Expr time_at(Attempt& attempt, const WallClock& clock, const Type& type);

/// The i64 seconds since 1970 in UTC, rounded down.
Expr epoch_seconds(Attempt& attempt, const Expr& time);

}  // namespace spotweld::ir::ops
