#pragma once

// Computing with the values of a matrix (see matrix.h).

#include <string_view>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// These two sum duplicates, and give their function {i64 row, i64 column, value}. It gives a scalar, or
/// whether to keep.
Expr map_entries(const Expr& matrix, const UnaryFunction& function);
Expr filter_entries(const Expr& matrix, const UnaryFunction& keep);

/// Each row times its factor, or each column. The two types are promoted.
Expr scale_rows(const Expr& matrix, const Expr& factors);
Expr scale_columns(const Expr& matrix, const Expr& factors);
/// Each row scaled so that it sums to the f64 `total`, unless it sums to zero. Values are f32 or else f64.
Expr normalize_rows(const Expr& matrix, const Expr& total);

/// The type in which two numbers meet, as in NumPy. Throws a type error about `operation` if there is none.
ScalarKind promoted_kind(std::string_view operation, ScalarKind left, ScalarKind right);
/// The same for the values of a matrix and the elements of a vector.
ScalarKind product_kind(std::string_view operation, const Expr& matrix, const Expr& vector);
/// Two numbers multiplied as `kind`s. For bools that is "and".
Expr product(ScalarKind kind, const Expr& left, const Expr& right);

}  // namespace spotweld::ir::ops
