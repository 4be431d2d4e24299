#pragma once

// How a matrix (see matrix.h) is stored: by rows, by columns, or as a stack of other matrices. Its rows mean
// the same in each case, but those of the last two must be built. So an operation that can work on what is
// stored does that, and then streams. The layout is an annotation.

#include <functional>
#include <optional>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// `rows`, noted as those of `transpose(source)`.
Expr as_transpose_of(const Expr& rows, const Expr& source);
/// The source in such a note.
std::optional<Expr> known_transpose(const Expr& matrix);

/// `matrix`, noted as having the cells of `transpose(source)`, though its rows may be in another order.
/// `source` is not evaluated for that.
Expr with_columns(const Expr& matrix, const Expr& source);
/// The source in either kind of note: a matrix with a row for each column.
std::optional<Expr> stored_columns(const Expr& matrix);

/// Matrices with one type of value, one below another. It is an error if their widths differ.
Expr stacked(const Exprs& parts);
/// The matrices of a stack, or else the matrix alone.
Exprs stacked_parts(const Expr& matrix);

/// An operation from a matrix to a matrix, in two forms.
struct LayoutForms {
  /// Of some neighbouring rows, and the number of the first of them.
  BinaryFunction by_rows;
  /// The same from their transpose to that of the result, if the operation has such a form.
  BinaryFunction by_columns;
  /// Whether sorted rows stay sorted.
  bool keeps_order = true;
};
/// Applies the form that suits each part of `matrix`. The result has the same layout.
Expr in_stored_layout(const Expr& matrix, const LayoutForms& forms);

/// One or more vectors of one type, as one.
Expr end_to_end(const Exprs& vectors);
/// The vectors that `function` makes of the parts of a stack, end to end.
Expr concat_over_parts(const Expr& matrix, const UnaryFunction& function);

/// (builder, i64 row, i64 column, value) -> builder
using EntryBody = std::function<Expr(const Expr&, const Expr&, const Expr&, const Expr&)>;
/// Merges all entries into `total`, in the order in which they are stored. `resume` makes a builder that
/// starts from a total.
Expr fold_entries(const Expr& matrix, Expr total, const UnaryFunction& resume, const EntryBody& body);
/// The same for a total at each of `count` positions, which start at `blank`.
Expr scatter_entries(const Expr& matrix, const Expr& blank, const Expr& count, const Combiner& combiner,
                     const EntryBody& body);

}  // namespace spotweld::ir::ops
