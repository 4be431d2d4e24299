#pragma once

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Removes a partition whose groups are only reduced, so that a sum over a transpose builds no matrix.
///
///   map(partition(xs, n), |g| sum(map(g, f)))  =>  the totals of a vecmerger of n, into which xs merges f
///   for(partition(xs, n), b, |b, k, g| for(g, b, f))  =>  for(xs, b, f), if b ignores order
[[nodiscard]] ir::Expr fuse_partitions(const ir::Expr& program);

}  // namespace spotweld::compiler
