#pragma once

// Choosing between i32 and i64 positions when a graph is built.

#include <cstdint>
#include <string>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// i32 if `count` fits that, and otherwise i64.
ScalarKind index_kind_for(std::int64_t count);

/// The same for the `size_bound` of an integer, a vector or a dictionary. One that has none is taken to fit
/// i32, which whoever stores positions must check.
ScalarKind index_kind_for(const Expr& vector);

/// Gives the number of columns `count`, or fails in the name of `operation` if it does not fit `kind`.
Expr checked_width(const std::string& operation, const Expr& count, ScalarKind kind);

/// The product of two i64 extents. It is an error of `operation` if one is negative, or no array is so large.
Expr checked_area(const std::string& operation, const Expr& rows, const Expr& columns);

}  // namespace spotweld::ir::ops
