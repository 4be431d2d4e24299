#pragma once

#include "ir/ops/relational/query/query.h"

namespace spotweld::ir::ops {

class Estimator;

/// A product as a tree of inner joins. Greedily, the two inputs whose join is smallest are joined next, with
/// the table on the smaller one. So the largest input flows through the others' tables in one pipeline.
Query order_joins(const QueryNode& product, Estimator& estimator);

}  // namespace spotweld::ir::ops
