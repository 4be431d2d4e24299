#pragma once

#include "ir/ops/scatter_csr.h"

namespace spotweld::ir::ops {

/// The ids that name a matrix's rows and columns.
class Axes {
 public:
  /// Each is a vector of ids, or an index.
  Axes(const Expr& row_ids, const Expr& column_ids);

  [[nodiscard]] const Expr& rows() const { return rows_; }
  [[nodiscard]] const Expr& columns() const { return columns_; }
  [[nodiscard]] MatrixShape shape() const;

  /// Turns {row id, column id, value} into {row, column, value}, in narrow integers. An entry with an id that
  /// is not there is left out if `drops_missing`, and is otherwise an error.
  [[nodiscard]] Expr locate(const Expr& entries, bool drops_missing) const;

 private:
  Expr rows_;
  Expr columns_;
  ScalarKind row_kind_;
  ScalarKind column_kind_;
};

/// A matrix from a vector of {row id, column id, value}.
Expr accumulate(const Axes& axes, const Expr& entries, bool drops_missing);

}  // namespace spotweld::ir::ops
