#pragma once

// Computing with the values of a matrix (see matrix.h).

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// These two sum duplicates, and give their function {i64 row, i64 column, value}. It gives a scalar, or
/// whether to keep.
Expr map_entries(const Expr& matrix, const UnaryFunction& function);
Expr filter_entries(const Expr& matrix, const UnaryFunction& keep);

/// Bools and signed integers add up to i64, and unsigned ones to u64. Floats add in f64, and keep their type.
Expr row_sums(const Expr& matrix);
Expr column_sums(const Expr& matrix);

/// Each row times its factor, as a `kind`.
Expr scale_rows(const Expr& matrix, const Expr& factors, ScalarKind kind);
/// Each row scaled so that it sums to the f64 `total`, unless it sums to zero. Values are f32 or else f64.
Expr normalize_rows(const Expr& matrix, const Expr& total);
/// The matrix times a vector, computed as a `kind`.
Expr matvec(const Expr& matrix, const Expr& vector, ScalarKind kind);

}  // namespace spotweld::ir::ops
