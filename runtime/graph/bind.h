#pragma once

// A lazy graph is an expression whose nodes are shared freely and whose leaves hold data. A `let` in it is
// one more way to share a node.

#include <vector>

#include "ir/core/expr.h"
#include "ir/data/value.h"

namespace spotweld::runtime {

struct BoundGraph {
  ir::Lambda program;             ///< It takes the given parameters, and then the graph's data.
  std::vector<ir::Value> inputs;  ///< That data.
};

/// Makes a program of a lazy graph, in which each shared node is let-bound once. Inputs with the same type,
/// addresses, lengths and strides become one parameter.
/// placement.h says where each node goes.
BoundGraph bind_graph(const ir::Expr& root, const ir::Exprs& parameters = {});

/// The variables that a lazy graph reads and does not bind.
ir::Exprs parameters_of(const ir::Expr& root);

}  // namespace spotweld::runtime
