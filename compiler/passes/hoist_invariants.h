#pragma once

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Moves named values that are the same in every iteration out of `for`, `iterate` and `sort`.
///
///   map(xs, |x| let s = sum(ys); x / s)  =>  let s = sum(ys); map(xs, |x| x / s)
///
/// What may fail moves only if every iteration needs it, and is then computed only if there is an iteration.
/// A loop under a branch moves only out of a loop that no `for` encloses, so that little work can be wasted.
[[nodiscard]] ir::Expr hoist_invariants(const ir::Expr& program);

}  // namespace spotweld::compiler
