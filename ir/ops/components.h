#pragma once

#include "ir/build.h"

namespace spotweld::ir::ops {

/// Connected components. `groups` gives each node the lowest node of its group, as an i64. The result is the
/// same, once the groups at the ends of each of `edges`, which are {node, node}, are one. The number of
/// parallel steps grows with the logarithm of the nodes, at worst squared.
///
/// `groups` may also be a *forest*, which keeps the edges that joined it, one for each node that is not the
/// lowest of its group.
Expr join_groups(const Expr& groups, const Expr& edges);

/// A forest of `count` nodes, each in a group of its own.
Expr empty_forest(const Expr& count);
/// The groups of a forest. Groups give themselves.
Expr groups_of(const Expr& groups);
/// A forest's edges.
inline Expr links_of(const Expr& forest) { return forest[1]; }

}  // namespace spotweld::ir::ops
