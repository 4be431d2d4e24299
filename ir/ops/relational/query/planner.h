#pragma once

// Writing a logical plan as pipelines.

#include "ir/ops/relational/query/estimator.h"
#include "ir/ops/relational/query/pipeline.h"

namespace spotweld::ir::ops {

struct Planner {
  /// The query's rows, in which at least the `wanted` symbols are defined.
  Pipeline plan(const Query& query, const Symbols& wanted);

  Names names;  ///< What the pipelines store for later ones. They are in its scope.
  Estimator estimator;
};

}  // namespace spotweld::ir::ops
