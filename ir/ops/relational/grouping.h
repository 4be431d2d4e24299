#pragma once

// Finding equal elements. They are equal if they are one key: all NaNs are, and so are all nulls.

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// The distinct elements, as first seen.
Expr unique(const Expr& vector);

/// {codes, uniques}, as pandas' `factorize`: the distinct elements as first seen, and for each element its
/// i64 position among them. A null has the code -1, and is not among the uniques.
Expr number_keys(const Expr& vector);

/// A dictionary from each key, as first seen, to the vector of its elements, in order.
Expr group_by(const Expr& vector, const UnaryFunction& key);

}  // namespace spotweld::ir::ops
