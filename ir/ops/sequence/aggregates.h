#pragma once

// Aggregates that are more than a `reduce`. All skip nulls.

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// The position of the first least, or greatest, of a vector of scalars, or -1 if there is none. As in
/// NumPy, the first NaN is both.
Expr argmin(const Expr& vector);
Expr argmax(const Expr& vector);

/// As `mean_combiner` has it.
Expr mean(const Expr& vector);

/// The two halves of a mean of numbers: {a number as f64, 1}, or {null, 0}, and the mean from their sums.
/// Back ends have the fastest ways to add such plain sums.
Expr counted(const Expr& number);
Expr mean_of_counted(const Expr& sums);

/// How many elements are not null.
Expr count(const Expr& vector);

}  // namespace spotweld::ir::ops
