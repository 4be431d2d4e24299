#pragma once

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Computes an array's elements where they are read, and so never stores it.
///
///   let y = tabulate({m, n}, |i, j| x[i, j] * 2); tabulate({n, m}, |i, j| y[j, i] + 1)
///     =>  tabulate({n, m}, |i, j| x[j, i] * 2 + 1)
///
/// A view is always so computed. A cheap array is unless it is broadcast, and any other if it is also read in
/// just one place.
ir::Expr fuse_arrays(const ir::Expr& program);

}  // namespace spotweld::compiler
