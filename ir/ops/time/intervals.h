// Intervals: months, days and a time, which have no fixed length until they are added to an instant.
#pragma once

#include "ir/ops/numbers/attempt.h"

namespace spotweld::ir::ops {

/// An interval's parts, each an i64 atom.
struct IntervalParts {
  Expr months;
  Expr days;
  Expr ticks;
};

IntervalParts parts_of_interval(WideArithmetic& math, const Expr& interval);

/// Requires that the months and the days fit.
Expr make_interval(Attempt& attempt, const IntervalParts& parts, TimeUnit unit);

/// {days, nanoseconds}, which order intervals as SQL does: a month counts as 30 days, and a day as 24 hours.
Expr interval_order(const Expr& interval);

/// What stores `interval`, in the one form that all intervals equal to it have as keys.
Expr canonical_interval(const Expr& interval);

}  // namespace spotweld::ir::ops
