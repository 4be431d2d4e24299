#pragma once

// A lazy graph is an expression whose nodes are shared freely and whose leaves hold data. A `let` in it is
// one more way to share a node.

#include <vector>

#include "ir/core/expr.h"
#include "ir/data/value.h"
#include "ir/graph/key.h"

namespace spotweld::ir {

struct BoundGraph {
  Lambda program;             ///< It takes the given parameters, and then the graph's data.
  std::vector<Value> inputs;  ///< That data.
};

/// Makes a program of a lazy graph, in which each shared node is let-bound once. key.h says which inputs
/// become one parameter, and placement.h where each node goes.
BoundGraph bind_graph(const Expr& root, const Exprs& parameters = {});
/// The program of a closed graph, which takes the inputs of its key.
Lambda bind_keyed(const Expr& root, const GraphKey& key);

/// A lazy graph as a tree that reads the same variables. Its flat data become literals, and the rest stay
/// inputs.
Expr as_tree(const Expr& graph);

/// A program whose body is such a tree, with a further parameter for each input.
BoundGraph lift_inputs(const Lambda& program);

/// The variables that a lazy graph reads and does not bind.
Exprs parameters_of(const Expr& root);

}  // namespace spotweld::ir
