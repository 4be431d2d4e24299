#pragma once

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Whether a program has a `Tabulate`, an `Index` or a `MatMul`.
bool has_axes(const ir::Expr& program);

/// Writes those nodes as loops and lookups, so that no later pass knows them.
///
///   tabulate({m, n}, |i, j| x[i, j] - y[j])  =>  map(x, |p, e| e - lookup(y, p % n))
///
/// An outermost array becomes one flat loop, which fuses, streams and splits among threads as any other does.
/// The CPU cuts such a loop into runs, within which nothing is divided: see compiler/analysis/runs.h. An
/// array that is read in the loop's own order becomes an input of the loop, so contiguous axes are merged.
ir::Expr lower_arrays(const ir::Expr& program);

/// A `MatMul` outside any loop is left for the planner. This writes one as loops.
ir::Expr lower_product(const ir::MatMul& product);

}  // namespace spotweld::compiler
