#pragma once

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Computes arrays a row at a time, in one loop, if each reads only that row of the others and one reduces
/// it. The row then stays in the cache.
///
///   let top = tabulate({m}, |i| max of x[i, :]); tabulate({m, n}, |i, j| x[i, j] - top[i])
///     =>  flatten(map(0..m, |i| let top = max of x[i, :]; tabulate({n}, |j| x[i, j] - top)))
ir::Expr fuse_rows(const ir::Expr& program);

}  // namespace spotweld::compiler
