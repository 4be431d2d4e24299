#pragma once

// The measures that need all of a group's values at once.

#include "ir/ops/relational/query/measure.h"

namespace spotweld::ir::ops {

/// `elements` are the `element_of` each row that counts, and there is one at least.
Expr holistic_value(const Measure& measure, const Expr& elements);

}  // namespace spotweld::ir::ops
