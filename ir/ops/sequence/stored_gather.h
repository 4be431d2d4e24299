#pragma once

#include <optional>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// To pick a scalar from a source costs about as much as to read this many.
inline constexpr std::int64_t kCostOfPicking = 16;

/// What `pick` makes of `vector` and `indices`, which must be the elements at those indices, or an error for
/// an index out of range. If `vector` views deferred inputs, which may lie in sources, and neither depends on
/// a parameter, this gives it as an input that reads only those elements. Otherwise it gives nothing.
std::optional<Expr> gather_stored(const Expr& vector, const Expr& indices, const BinaryFunction& pick);

/// The runs of `length` elements of `vector` from each of the i64 `starts`, end to end, as such an input, or
/// nothing. The caller vouches that each lies within the vector.
std::optional<Expr> gather_stored_runs(const Expr& vector, const Expr& starts, std::int64_t length);

}  // namespace spotweld::ir::ops
