#pragma once

// A sparse matrix is the struct {vec[vec[{column, value}]], number of columns, whether it is canonical}.
// A canonical one has the columns of each row in rising order, each once.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

enum MatrixPart : std::uint8_t { kRows, kColumnCount, kIsCanonical };

/// A view of SciPy's three arrays. The offsets and the columns are checked against the shape, but of a
/// slice or a list of its rows, only their columns are.
Expr csr(const Expr& indptr, const Expr& indices, const Expr& data, const Expr& row_count,
         const Expr& column_count, bool is_canonical = false);

Type matrix_type(ScalarKind column, ScalarKind value);
bool is_matrix(const Type& type);
/// The type of a matrix's values.
const Type& value_type(const Type& matrix);
/// Throws a type error about `operation` unless `matrix` is one.
Expr rows_of(std::string_view operation, const Expr& matrix);
/// The type in which a matrix stores its columns.
ScalarKind column_kind(const Type& matrix);

/// The type for the columns of a result that is as wide: i32 if that is known to fit, since narrowing the
/// columns later would hold them twice.
ScalarKind narrow_column_kind(const Expr& matrix);

/// Like `matrix[part]`, but does not depend on the other parts, whose checks would run.
Expr part_of(const Expr& matrix, MatrixPart part);
Expr row_count_of(const Expr& matrix);
inline Expr column_count_of(const Expr& matrix) { return part_of(matrix, kColumnCount); }
/// `matrix` with other rows, which must be canonical if it is.
Expr with_rows(const Expr& matrix, const Expr& rows);

/// Gives `vector`, or fails in the name of `operation` unless it has an element for each of an axis's
/// `count`.
Expr one_for_each(const std::string& operation, const std::string& axis, const Expr& vector,
                  const Expr& count);

/// The {i64 row, i64 column, value} of an entry of a row.
Expr located_entry(const Expr& row, const Expr& entry);
/// The result of `builder`, given what `function` makes of each row's number and each of its entries.
Expr collect_entries(const Expr& rows, const Expr& builder, const BinaryFunction& function);

/// How a matrix's values add up. For bools that is "or".
BinaryOp adding(const Type& value);

/// A view of the rows from `begin` up to `end`, or up to the last. Both are i64.
Expr slice_rows(const Expr& matrix, const Expr& begin, const Expr& end);
/// The rows at `indices`, which are integers of any type, in any order, and may repeat.
Expr take_rows(const Expr& matrix, const Expr& indices);
/// The rows at which a vector of bools is true. Unlike `take_rows`, it streams whatever computes the matrix.
Expr compress_rows(const Expr& matrix, const Expr& mask);
/// The columns from `begin` up to `end`, or up to the last. Both are i64.
Expr slice_columns(const Expr& matrix, const Expr& begin, const Expr& end);
/// `indices` as i64. One that is not among an axis's `count` is an error of `operation`.
Expr checked_selection(const std::string& operation, const std::string& axis, const Expr& indices,
                       const Expr& count);

/// Of a view from `csr`, or a slice of one: its rows before their columns are checked.
std::optional<Expr> unchecked_rows(const Expr& matrix);
/// The rows from `first` up to `end`, which are in range or past it. Of a view, only those are checked.
Expr rows_between(const Expr& matrix, const Expr& first, const Expr& end);
/// The same for the rows at `indices`, of which `checked` is the `checked_selection`.
Expr rows_at(const Expr& matrix, const Expr& indices, const Expr& checked);

/// Whether the first fields of a vector of pairs rise strictly.
Expr has_rising_columns(const Expr& row);

/// Sorts each row by column, stably.
Expr sort_indices(const Expr& matrix);
/// The canonical form: sorts each row, and sums the values of one column in stored order.
Expr sum_duplicates(const Expr& matrix);
/// Whichever of those two is asked for.
inline Expr tidied(const Expr& matrix, bool sorts, bool sums) {
  return sums ? sum_duplicates(matrix) : sorts ? sort_indices(matrix) : matrix;
}

}  // namespace spotweld::ir::ops
