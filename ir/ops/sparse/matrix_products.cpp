// Products of a matrix (see matrix.h) that are dense.

#include <cstdint>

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

// Adds the products of each pair of entries in a row of `batch`, which is canonical, to a lower `triangle`.
// It goes by columns, so that the triangle's row stays in the cache. Going by rows takes three times as long.
Expr with_pairs_of(const Expr& batch, const Expr& triangle) {
  using enum ScalarKind;
  const Expr rows = part_of(batch, kRows);
  const auto place_row = [](const Expr& outer, const Expr& number, const Expr& row) {
    return for_each(row, outer, [&](const Expr& b, const Expr& i, const Expr& entry) {
      return merge(b, tuple({cast(i64, entry[0]), tuple({cast(i32, number), cast(i32, i + 1), entry[1]})}));
    });
  };
  // For each entry: its row, how many entries that has up to this one, and its value.
  const Type place = Type::structure({i32, i32, value_type(batch.type())});
  const Expr columns = result(for_each(rows, partitioner(place, column_count_of(batch)), place_row));
  const auto add_pairs = [&](const Expr& sums, const Expr&, const Expr& one) {
    const Expr earlier = slice(lookup(rows, cast(i64, one[0])), integer(0), cast(i64, one[1]));
    return for_each(earlier, sums, [&](const Expr& b, const Expr&, const Expr& entry) {
      return merge(b, tuple({cast(i64, entry[0]), product(f64, one[2], entry[1])}));
    });
  };
  return map(zip({columns, triangle}), [&](const Expr& pair) {
    return result(for_each(field(pair, 0), vecmerger(field(pair, 1), BinaryOp::add), add_pairs));
  });
}

Expr gram(const Expr& matrix) {
  // A batch should fit the cache, but each one copies the triangle.
  constexpr std::int64_t kBatchEntries = 1 << 20;
  constexpr std::int64_t kMostEntries = 1 << 30;
  constexpr std::int64_t kCellsPerEntry = 8;
  const Expr rows = rows_of("gram", matrix);
  const Expr width = column_count_of(matrix);
  const Expr area = checked_area("gram", width, width);
  const Expr entries = reduce(map(rows, [](const Expr& row) { return length(row); }), BinaryOp::add);
  const Expr step =
      min(max(area / kCellsPerEntry, kBatchEntries), kMostEntries) / (entries / max(length(rows), 1) + 1) + 1;
  const Expr zeros =
      map(range(validated(area, width)), [](const Expr& i) { return repeated(literal(0.0), i + 1); });
  const auto add_batch = [&](const Expr& state) {
    const Expr batch = sum_duplicates(with_rows(matrix, slice(rows, state[0], step)));
    const Expr next = state[0] + step;
    return tuple({tuple({next, with_pairs_of(batch, state[1])}), next < length(rows)});
  };
  const Expr triangle = flatten(iterate(tuple({integer(0), zeros}), add_batch)[1]);
  return map(range(area), [&](const Expr& i) {
    const Expr row = max(i / width, i % width);
    return lookup(triangle, ((row * (row + 1)) >> 1) + min(i / width, i % width));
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
