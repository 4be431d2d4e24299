#pragma once

// A bitmap of the keys of a join's small side. It removes most rows of the other side that have no match, as
// early as a filter could, and so before they are joined with others or grouped.

#include "ir/ops/relational/query/conjunct.h"
#include "ir/ops/relational/query/pipeline.h"

namespace spotweld::ir::ops {

/// Whether two keys are integers, or times, of one type.
bool can_filter_by(const Expr& built, const Expr& sought);

/// A test of `sought` that is true if it equals `built` in some row. `rows` is indexable.
Conjunct key_filter(const Pipeline& rows, const Expr& built, const Expr& sought, double selectivity,
                    Names& names);

}  // namespace spotweld::ir::ops
