#pragma once

#include "ir/build.h"

namespace spotweld::ir::ops {

/// The shape of a matrix that is to be built, and the type in which to store its columns.
struct MatrixShape {
  Expr rows;
  Expr columns;
  ScalarKind index_kind = ScalarKind::i32;
};

/// Throws a type error about `operation` unless `entries` is a vector of {integer, integer, scalar}.
void expect_entries(std::string_view operation, const Expr& entries);

/// A matrix (see matrix.h) from a vector of {row, column, value}, by a stable counting sort on the rows.
Expr scatter_csr(const Expr& entries, const MatrixShape& shape);

}  // namespace spotweld::ir::ops
