#pragma once

#include "ir/ops/relational/query/aggregation.h"
#include "ir/ops/relational/query/estimator.h"

namespace spotweld::ir::ops {

/// The method that seems fastest for a node that is an `AggregateQuery`.
Grouping choose_grouping(const Query& query, Estimator& estimator);

}  // namespace spotweld::ir::ops
