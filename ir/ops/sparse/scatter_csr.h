#pragma once

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// The shape of a matrix that is to be built, and the type in which to store its columns.
struct MatrixShape {
  Expr rows;
  Expr columns;
  ScalarKind index_kind = ScalarKind::i32;

  /// From two integers of any type. A negative one is an error of `operation`, at once if it is a constant.
  static MatrixShape checked(const std::string& operation, const Expr& rows, const Expr& columns);

  /// With i64 columns if `entries` is known to be too long for i32 offsets, since a result has one width.
  [[nodiscard]] MatrixShape holding(const Expr& entries) const;
};

/// A matrix (see matrix.h) from a vector of {row, column, value}, by a stable counting sort on the rows.
Expr scatter_csr(const Expr& entries, const MatrixShape& shape);

}  // namespace spotweld::ir::ops
