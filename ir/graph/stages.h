#pragma once

// Cutting a very deep lazy graph, such as a loop over time steps leaves, into stages that run in turn. A
// graph that repeats itself gives stages that do, so one plan serves them all.

#include <vector>

#include "ir/core/expr.h"

namespace spotweld::ir {

struct GraphStage {
  /// Its graph, in which the outputs of earlier stages count as inputs. The last stage's gives the value of
  /// the whole graph, and any other's a struct of its outputs.
  Expr root;
  Exprs outputs;   ///< The nodes that it computes for later stages.
  Exprs released;  ///< The outputs of earlier stages that it is the last to read.
};

/// None, unless the graph is very deep. Each output is a node that `bind_graph` would compute outside all
/// branches and functions.
std::vector<GraphStage> stages_of(const Expr& root);

}  // namespace spotweld::ir
