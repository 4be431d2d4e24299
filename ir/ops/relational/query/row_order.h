#pragma once

// Sorting rows by several keys.

#include <vector>

#include "ir/ops/relational/query/pipeline.h"
#include "ir/ops/relational/query/sort_key.h"

namespace spotweld::ir::ops {

/// The i32 -1, 0 or 1, for two structs that hold the keys' values from the field `first` on.
Expr compare_keys(const std::vector<SortKey>& keys, const Expr& left, const Expr& right,
                  std::size_t first = 0);

// In these, `rows` is indexable, and the keys read its symbols.

/// The positions of the rows in a stable sort. Many rows are sorted by numbers, with no comparisons.
Expr sorted_positions(const Pipeline& rows, const std::vector<SortKey>& keys, double expected_rows,
                      Names& names);
/// The first `count` of those.
Expr leading_positions(const Pipeline& rows, const std::vector<SortKey>& keys, const Expr& count);

}  // namespace spotweld::ir::ops
