#pragma once

// Weld's iterators and simd values. An iterator is an ordinary vector, which fuses into the loop that reads
// it, so that loop's index counts its steps from 0, as in Weld.

#include "ir/core/build.h"
#include "ir/ops/basic/operation.h"

namespace spotweld::ir::ops {

/// The elements from `start` up to, or down to, but without, `end`. Fails unless those lie in the vector.
Expr strided(const Expr& vector, const Expr& start, const Expr& end, const Expr& stride);
/// A simd value for each whole group of lanes in a vector of scalars.
Expr simd_groups(const Expr& vector);
/// The elements that `simd_groups` leaves over.
Expr fringe(const Expr& vector);

/// Whether `type` is a simd value, or a struct with one in it.
bool has_lanes(const Type& type);
/// `value`, which is read many times, with one lane in place of each simd value.
Expr lane_of(const Expr& value, std::size_t lane);

/// Merges a simd value lane by lane, unless the builder takes it whole. Any other value is merged as it is.
Expr merge_lanes(const Expr& builder, const Expr& value, const Fit& fit);

}  // namespace spotweld::ir::ops
