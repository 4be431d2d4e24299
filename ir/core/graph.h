#pragma once

// Walking lazy graphs, whose nodes are shared freely and whose chains may be very long.

#include "ir/core/traverse.h"

namespace spotweld::ir {

/// Visits `root` and each node under it once, in no stated order.
void for_each_distinct_node(const Expr& root, const Visit& visit);

/// Whether the graph binds every variable that it reads, so that it can be evaluated by itself.
bool is_closed(const Expr& root);

}  // namespace spotweld::ir
