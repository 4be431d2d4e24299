#pragma once

#include <string_view>

#include "ir/core/build.h"
#include "ir/ops/basic/indices.h"

namespace spotweld::ir::ops {

/// The `T` of `documents`. Throws a type error about `operation` unless they are a vec[vec[{T, T}]] of
/// integers.
ScalarKind range_kind(std::string_view operation, const Expr& documents);

/// Crops each document's half-open ranges to the window `[lo, hi)`, shifts them to start from it, and keeps
/// those that are not empty. `documents` is a vec[vec[{T, T}]] of integers, as is the result. `lo` and `hi`
/// are each an integer, or a vector with one for each document.
Expr crop_ranges(const Expr& documents, const Expr& lo, const Expr& hi);

}  // namespace spotweld::ir::ops
