#pragma once

// The cells of a matrix (see matrix.h). A cell's value is the sum of the entries that are stored for it.

#include <string_view>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// The same matrix with at most one entry for each cell, which stands where the cell's first did. It goes row
/// by row, and gives the matrix itself if that is known to have no duplicates.
Expr with_distinct_cells(std::string_view operation, const Expr& matrix);

/// The same, if sums and products may not take a cell's entries apart: two trues in one cell are one true.
Expr with_addable_entries(std::string_view operation, const Expr& matrix);

/// `chosen`, which is the columns of `source` at the checked `indices`, noted so that duplicates are as cheap
/// to rule out as in `source`.
Expr with_chosen_columns(const Expr& source, const Expr& chosen, const Expr& indices);

/// The value at each pair of a row and a column, which are integers of any type. A list of one is repeated.
Expr take_cells(const Expr& matrix, const Expr& rows, const Expr& columns);

}  // namespace spotweld::ir::ops
