#include "ir/ops/sparse/matrix_forms.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "ir/analysis/constants.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sparse/index_width.h"
#include "ir/ops/sparse/matrix.h"
#include "ir/ops/sparse/matrix_layout.h"

namespace spotweld::ir::ops {
namespace {

Type csc_type(const Type& transposed) { return Type::structure({transposed}, {"transpose"}); }

Expr transposed(const std::string& operation, const Expr& matrix) {
  const Expr rows = rows_of(operation, matrix);
  const ScalarKind kind = std::max(column_kind(matrix.type()), index_kind_for(rows));
  const Expr is_canonical = part_of(matrix, kIsCanonical);
  if (const auto source = stored_columns(matrix); source && column_kind(source->type()) == kind) {
    const Expr sorted = sort_indices(*source);
    return tuple({part_of(sorted, kRows), column_count_of(sorted), is_canonical});
  }
  const Expr turned = columns_as_rows(matrix, kind, [](const Expr& row) { return row; });
  return tuple(
      {as_transpose_of(turned, matrix), checked_width(operation, row_count_of(matrix), kind), is_canonical});
}

}  // namespace

Expr columns_as_rows(const Expr& matrix, ScalarKind kind, const UnaryFunction& index) {
  const Expr columns =
      partitioner(Type::structure({kind, value_type(matrix.type())}), column_count_of(matrix));
  return collect_entries(part_of(matrix, kRows), columns, [&](const Expr& row, const Expr& entry) {
    return tuple({cast(ScalarKind::i64, entry[0]), tuple({cast(kind, index(row)), entry[1]})});
  });
}

Expr to_entries(const Expr& matrix) {
  const Expr rows = rows_of("to_entries", matrix);
  const Expr all = appender(Type::structure({ScalarKind::i64, ScalarKind::i64, value_type(matrix.type())}));
  return collect_entries(rows, all, located_entry);
}

Expr transpose(const Expr& matrix) { return transposed("transpose", matrix); }

Expr as_csc(const Expr& transposed) { return as(csc_type(transposed.type()), tuple({transposed})); }

bool is_csc(const Type& type) {
  return type.is_structure() && type.fields().size() == 1 && is_matrix(type.fields()[0]) &&
         type == csc_type(type.fields()[0]);
}

Expr to_csc(const Expr& matrix) { return as_csc(transposed("to_csc", matrix)); }

Expr to_csr(const Expr& csc) {
  if (!is_csc(csc.type()))
    type_error("to_csr", "the input is " + csc.type().to_string() + ", but must come from csc or to_csc");
  return transposed("to_csr", csc[0]);
}

Expr to_dense(const Expr& matrix) {
  const Expr rows = rows_of("to_dense", matrix);
  const Type& value = value_type(matrix.type());
  const Expr zeros = map(range(column_count_of(matrix)), [&](const Expr&) { return constant(value, 0); });
  return result(for_each(rows, appender(value), [&](const Expr& cells, const Expr&, const Expr& row) {
    const Expr keyed =
        map(row, [](const Expr& entry) { return tuple({cast(ScalarKind::i64, entry[0]), entry[1]}); });
    const Expr dense = collect(keyed, vecmerger(zeros, adding(value)));
    // Reading the zeros too makes the result's size known beforehand, so that it is stored in place.
    return for_each(zip({zeros, dense}), cells, [&](const Expr& b, const Expr&, const Expr& pair) {
      return merge(b, binary(adding(value), field(pair, 0), field(pair, 1)));
    });
  }));
}

Expr from_dense(const Expr& values, const MatrixShape& shape) {
  const Type& value = element_type("from_dense", "the input", values);
  if (!value.is_scalar())
    type_error("from_dense", "the input is " + values.type().to_string() + ", but must be a flat array");
  const Failure wrong_count{ErrorCode::invalid_value, "from_dense",
                            "the array has {0} elements, which are not {1} rows of {2}"};
  const Expr row_count = check(length(values) == shape.rows * shape.columns, shape.rows, wrong_count,
                               {length(values), shape.rows, shape.columns});
  const Expr offsets = map(range(row_count + 1), [&](const Expr& row) { return row * shape.columns; });
  const Expr rows = map(segments(offsets, values), [&](const Expr& cells) {
    const Expr all = map_with_index(cells, [&](const Expr& column, const Expr& cell) {
      return tuple({cast(shape.index_kind, column), cell});
    });
    return filter(all, [](const Expr& entry) { return entry[1] != 0; });
  });
  return tuple({rows, shape.columns, literal(true)});
}

namespace {

Expr from_dense_of_shape(const Expr& values, const Expr& rows, const Expr& columns) {
  MatrixShape shape = MatrixShape::checked("from_dense", rows, columns);
  const std::optional<Scalar> height = known_scalar(shape.rows);
  const std::optional<Scalar> width = known_scalar(shape.columns);
  if (!height || !width) {
    const Failure large{ErrorCode::invalid_value, "from_dense",
                        "the shape ({0}, {1}) is too large for an array"};
    const Expr most = integer(std::numeric_limits<std::int64_t>::max()) / max(shape.columns, 1);
    shape.rows = check(shape.rows <= most, shape.rows, large, {shape.rows, shape.columns});
    shape.columns = checked_width("from_dense", shape.columns, shape.index_kind);
  } else if (std::int64_t cells = 0; __builtin_mul_overflow(height->bits, width->bits, &cells)) {
    throw Error(
        ErrorCode::invalid_value, "from_dense",
        "the shape (" + to_string(*height) + ", " + to_string(*width) + ") is too large for an array");
  }
  return from_dense(values, shape);
}

}  // namespace

void declare_matrix_forms(Operations& operations) {
  operations.add("from_dense(values, rows, columns)",
                 "The canonical matrix of the elements, in row-major order, that are not zero",
                 from_dense_of_shape);
  operations.add("to_dense(matrix)", "Every cell, in row-major order. Duplicates add", to_dense);
  operations.add("to_entries(matrix)", "`{row, column, value}` of each entry, in stored order", to_entries);
  operations.add("nonzero_columns(matrix)", "For each row, the columns of its entries that are not zero",
                 [](const Call& a) {
                   return map(rows_of("nonzero_columns", a[0]), [](const Expr& row) {
                     const Expr kept =
                         filter(row, [](const Expr& entry) { return cast(ScalarKind::boolean, entry[1]); });
                     return map(kept, [](const Expr& entry) { return entry[0]; });
                   });
                 });
  operations.add("transpose(matrix)", "The transpose, whose rows are sorted. Duplicates stay", transpose);
  operations.add("to_csc(matrix)", "The same matrix, stored by columns", to_csc);
  operations.add("as_csc(transposed)", "The same from its transpose, at no cost", [](const Call& a) {
    rows_of("as_csc", a[0]);
    return as_csc(a[0]);
  });
  operations.add("to_csr(csc)", "A matrix that is stored by columns, stored by rows", to_csr);
}

}  // namespace spotweld::ir::ops
