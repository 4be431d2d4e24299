#pragma once

#include "ir/ops/relational/query/planner.h"

namespace spotweld::ir::ops {

/// The pipeline of a node that is a `JoinQuery`. Its table is of the side that seems smaller.
Pipeline plan_join(Planner& planner, const QueryNode& join, const Symbols& wanted);

}  // namespace spotweld::ir::ops
