#pragma once

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// Connected components. `groups` gives each node the lowest node of its group, as an i64. The result is the
/// same, once the groups at the ends of each of `edges`, which are {node, node}, are one. The number of
/// parallel steps grows with the logarithm of the nodes, at worst squared.
Expr join_groups(const Expr& groups, const Expr& edges);

}  // namespace spotweld::ir::ops
