// The cells of a matrix that another one picks.

#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/sparse/matrix.h"
#include "ir/ops/sparse/matrix_arithmetic.h"
#include "ir/ops/sparse/matrix_cells.h"
#include "ir/ops/sparse/matrix_forms.h"

namespace spotweld::ir::ops {
namespace {

Expr take_masked(const Expr& matrix, const Expr& mask) {
  for (const Expr& one : {matrix, mask}) rows_of("take_masked", one);
  if (const Type& flag = value_type(mask.type()); flag != ScalarKind::boolean)
    type_error("take_masked", "the mask holds " + flag.to_string() + ", but must hold bools");
  const Failure unequal{ErrorCode::out_of_range, "take_masked",
                        "a mask of shape ({0}, {1}) does not fit the shape ({2}, {3})"};
  const Exprs extents = {row_count_of(mask), column_count_of(mask), row_count_of(matrix),
                         column_count_of(matrix)};
  const Expr fitting = check((extents[0] == extents[2]) & (extents[1] == extents[3]), mask, unequal, extents);
  const Expr cells =
      to_entries(filter_entries(sum_duplicates(fitting), [](const Expr& entry) { return field(entry, 2); }));
  return take_cells(matrix, map(cells, [](const Expr& cell) { return cell[0]; }),
                    map(cells, [](const Expr& cell) { return cell[1]; }));
}

}  // namespace

void declare_matrix_mask(Operations& operations) {
  operations.add("take_masked(matrix, mask)",
                 "The value at each cell that is true in a matrix of that shape, in row-major order",
                 take_masked);
}

}  // namespace spotweld::ir::ops
