#pragma once

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Computes only the wanted part of a map, so that a slice of a stored array's formula reads only its chunks.
///
///   slice(map(xs, f), start, size)  =>  map(slice(xs, start, size), f)
///
/// A map that may fail stays, because its error would name a position in the slice.
[[nodiscard]] ir::Expr push_slices(const ir::Expr& program);

}  // namespace spotweld::compiler
