// Products of a matrix (see matrix.h) that are dense.

#include <optional>

#include "ir/ops/basic/indices.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/sequence/idioms.h"
#include "ir/ops/sparse/index_width.h"
#include "ir/ops/sparse/matrix.h"
#include "ir/ops/sparse/matrix_arithmetic.h"
#include "ir/ops/sparse/matrix_cells.h"
#include "ir/ops/sparse/matrix_layout.h"

namespace spotweld::ir::ops {
namespace {

// The sum over a row's entries of each value times the `factor` of its column.
Expr dot_with(const Expr& row, ScalarKind kind, const UnaryFunction& factor) {
  const Expr terms = map(row, [&](const Expr& entry) {
    return product(kind, entry[1], factor(cast(ScalarKind::i64, entry[0])));
  });
  return reduce(terms, adding(kind));
}

Expr matvec(const Expr& matrix, const Expr& vector) {
  const ScalarKind kind = product_kind("matvec", matrix, vector);
  const Expr factors = one_for_each("matvec", "column", vector, column_count_of(matrix));
  const auto factor = [&](const Expr& column) { return lookup(factors, column); };
  const auto add_term = [&](const Expr& b, const Expr& row, const Expr& column, const Expr& value) {
    return merge(b, tuple({row, product(kind, value, factor(column))}));
  };
  return concat_over_parts(with_addable_entries("matvec", matrix), [&](const Expr& part) {
    if (stored_columns(part))
      return scatter_entries(part, constant(kind, 0), row_count_of(part), adding(kind), add_term);
    return map(part_of(part, kRows), [&](const Expr& row) { return dot_with(row, kind, factor); });
  });
}

// Either way the lanes run along a row of the dense matrix.
Expr matmat(const Expr& matrix, const Expr& dense, const Expr& dense_width) {
  const ScalarKind kind = product_kind("matmat", matrix, dense);
  const Expr width = as_index("matmat", "the width", dense_width);
  const Expr height = column_count_of(matrix);
  const Failure unequal{
      ErrorCode::invalid_value, "matmat",
      "the dense matrix has {0} elements in rows of {1}, but the sparse one has {2} columns"};
  const Expr factors = check(length(dense) == checked_area("matmat", height, width), dense, unequal,
                             {length(dense), width, height});
  const auto add_terms = [&](const Expr& outer, const Expr& row, const Expr& column, const Expr& value) {
    return for_each(range(width), outer, [&](const Expr& b, const Expr& j, const Expr&) {
      return merge(b, tuple({row * width + j, product(kind, value, lookup(factors, column * width + j))}));
    });
  };
  const auto append_row = [&](const Expr& outer, const Expr&, const Expr& row) {
    return for_each(range(width), outer, [&](const Expr& b, const Expr& j, const Expr&) {
      return merge(
          b, dot_with(row, kind, [&](const Expr& column) { return lookup(factors, column * width + j); }));
    });
  };
  return concat_over_parts(with_addable_entries("matmat", matrix), [&](const Expr& part) {
    if (!stored_columns(part)) return result(for_each(part_of(part, kRows), appender(kind), append_row));
    const Expr count = checked_area("matmat", row_count_of(part), width);
    return scatter_entries(part, constant(kind, 0), count, adding(kind), add_terms);
  });
}

// Where a row starts in a lower triangle that is stored row after row.
Expr triangle_start(const Expr& row) { return (row * (row + 1)) >> 1; }

// Each row adds the products of its pairs of entries to the lower triangle, which is then mirrored.
Expr gram(const Expr& matrix) {
  using enum ScalarKind;
  rows_of("gram", matrix);
  const Expr width = column_count_of(matrix);
  const Expr area = checked_area("gram", width, width);
  const auto add_pairs = [](const Expr& outer, const Expr&, const Expr& row) {
    return for_each(row, outer, [&](const Expr& middle, const Expr& i, const Expr& entry) {
      const Expr start = triangle_start(cast(i64, entry[0]));
      return for_each(
          slice(row, integer(0), i + 1), middle, [&](const Expr& b, const Expr&, const Expr& other) {
            return merge(b, tuple({start + cast(i64, other[0]), product(f64, entry[1], other[1])}));
          });
    });
  };
  Expr triangle = repeated(literal(0.0), (area + width) >> 1);
  for (const Expr& part : stacked_parts(sum_duplicates(matrix)))
    triangle = result(for_each(part_of(part, kRows), vecmerger(triangle, BinaryOp::add), add_pairs));
  return map(range(area), [&](const Expr& i) {
    const Expr row = i / width;
    const Expr column = i % width;
    return lookup(triangle, triangle_start(max(row, column)) + min(row, column));
  });
}

}  // namespace

void declare_matrix_products(Operations& operations) {
  operations.add("matvec(matrix, vector)", "The matrix times a vector", matvec);
  operations.add(
      "matmat(matrix, dense, width)",
      "The matrix times a dense one of `width` columns. That and the result are in row-major order", matmat);
  operations.add("gram(matrix)", "Its transpose times itself, as `f64`s in row-major order", gram);
}

}  // namespace spotweld::ir::ops
