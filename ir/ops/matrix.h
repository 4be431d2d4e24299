#pragma once

// A sparse matrix is the struct {vec[vec[{column, value}]], number of columns, whether it is canonical}.
// A canonical one has the columns of each row in rising order, each once.

#include "ir/build.h"

namespace spotweld::ir::ops {

enum MatrixPart : std::uint8_t { kRows, kColumnCount, kIsCanonical };

/// A view of SciPy's three arrays. The offsets and the columns are checked against the shape.
Expr csr(const Expr& indptr, const Expr& indices, const Expr& data, const Expr& row_count,
         const Expr& column_count);

bool is_matrix(const Type& type);
/// The type of a matrix's values.
const Type& value_type(const Type& matrix);
/// Throws a type error about `operation` unless `matrix` is one.
Expr rows_of(std::string_view operation, const Expr& matrix);

/// Whether the first fields of a vector of pairs rise strictly.
Expr has_rising_columns(const Expr& row);

/// Sorts each row by column, stably.
Expr sort_indices(const Expr& matrix);
/// The canonical form: sorts each row, and sums the values of one column in stored order.
Expr sum_duplicates(const Expr& matrix);

}  // namespace spotweld::ir::ops
