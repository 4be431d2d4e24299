#pragma once

// Keys by which a plan is found again. A key holds a whole structure, so equal keys never hide a difference.

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "ir/core/expr.h"
#include "ir/data/value.h"

namespace spotweld::ir {

/// Nodes of a lazy graph that have been computed already, and that now count as its inputs.
using Computed = ExprMap<Value>;

/// A lazy graph, as its structure and its data. It points into the graph.
struct GraphKey {
  /// Graphs for which this is equal are bound to the same program.
  std::string structure;
  /// One for each parameter. Vectors with the same type, addresses, lengths and strides count as one, and so
  /// do equal scalars of one group.
  std::vector<Value> inputs;
  /// Each node that holds data, as first met, and its place among the inputs.
  std::vector<std::pair<const Expr*, std::size_t>> leaves;
};

GraphKey key_of_graph(const Expr& root, const Computed& computed = {});
GraphKey key_of_graph(Expr&& root, const Computed& computed = {}) = delete;

/// Programs for which this is equal differ in the origins of their types at most. They must have no inputs.
std::string key_of_program(const Lambda& program);

}  // namespace spotweld::ir
