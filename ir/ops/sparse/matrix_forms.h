#pragma once

// A matrix (see matrix.h) in other arrangements.

#include "ir/ops/sparse/scatter_csr.h"

namespace spotweld::ir::ops {

/// The {i64 row, i64 column, value} of each entry, in stored order.
Expr to_entries(const Expr& matrix);

/// The matrix's columns as rows. `index` gives what a row's number becomes in them, which is then a `kind`.
Expr columns_as_rows(const Expr& matrix, ScalarKind kind, const UnaryFunction& index);
/// Each row of the result is sorted. Duplicates stay, in stored order.
Expr transpose(const Expr& matrix);

/// The CSC form is the struct {transpose: matrix}, so that nothing takes it for a matrix.
Expr as_csc(const Expr& transposed);
bool is_csc(const Type& type);
Expr to_csc(const Expr& matrix);
Expr to_csr(const Expr& csc);

/// The columns at `indices`, which are distinct. Within a row, entries keep their order.
Expr take_columns(const Expr& matrix, const Expr& indices);

/// Every cell, in row-major order. Duplicates add, in stored order.
Expr to_dense(const Expr& matrix);
/// The way back, which drops zeros. The product of the shape must not overflow.
Expr from_dense(const Expr& values, const MatrixShape& shape);

}  // namespace spotweld::ir::ops
