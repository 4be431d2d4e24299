#include "ir/ops/sparse/scatter_csr.h"

#include <algorithm>
#include <string>

#include <fmt/format.h>

#include "ir/analysis/constants.h"
#include "ir/ops/basic/indices.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sparse/index_width.h"
#include "ir/ops/sparse/matrix.h"

namespace spotweld::ir::ops {
namespace {

Expr checked_position(const std::string& axis, const Expr& position, const Expr& count) {
  const Failure outside{ErrorCode::out_of_range, "scatter_csr",
                        "entry {position} has " + axis +
                            " {0}, outside 0..{1}\n"
                            "  hint: reindex gives -1 for an absent id; filter those entries out first"};
  return check(is_within(position, count), position, outside, {position, count - 1});
}

void expect_entries(const Expr& entries) {
  const Type& entry = element_type("scatter_csr", "the list of entries", entries);
  if (!entry.is_structure() || entry.fields().size() != 3 || !entry.fields()[2].is_scalar()) {
    type_error("scatter_csr", "an entry must be {row, column, number}, not " + entry.to_string());
  }
  expect_integer("scatter_csr", "an entry's row", entry.fields()[0]);
  expect_integer("scatter_csr", "an entry's column", entry.fields()[1]);
}

}  // namespace

MatrixShape MatrixShape::checked(const std::string& operation, const Expr& rows, const Expr& columns) {
  const auto constant_extent = [](const Expr& extent) {
    const std::optional<Scalar> number = known_scalar(extent);
    return number && fits(*number, ScalarKind::i64)
               ? std::optional(convert(*number, ScalarKind::i64).as<std::int64_t>())
               : std::nullopt;
  };
  const std::optional<std::int64_t> height = constant_extent(rows);
  const std::optional<std::int64_t> width = constant_extent(columns);
  if (height && width) {
    if (*height < 0 || *width < 0)
      throw Error(ErrorCode::invalid_value, operation,
                  fmt::format("the shape ({}, {}) is negative", *height, *width));
    return {number_input(*height), number_input(*width), index_kind_for(std::max(*height, *width))};
  }
  const Exprs extents = {as_index(operation, "the number of rows", rows),
                         as_index(operation, "the number of columns", columns)};
  const auto valid = [&](const Expr& extent) {
    return check(min(extents[0], extents[1]) >= 0, extent,
                 {ErrorCode::invalid_value, operation, "the shape ({0}, {1}) is negative"}, extents);
  };
  return {valid(extents[0]), valid(extents[1]),
          index_kind_for(std::max(height.value_or(0), width.value_or(0)))};
}

MatrixShape MatrixShape::holding(const Expr& entries) const {
  return {rows, columns, std::max(index_kind, index_kind_for(entries))};
}

Expr scatter_csr(const Expr& entries, const MatrixShape& shape) {
  expect_entries(entries);
  const Expr keyed = map(entries, [&](const Expr& entry) {
    const Expr row = checked_position("row", field(entry, 0), shape.rows);
    const Expr column = checked_position("column", field(entry, 1), shape.columns);
    return tuple({cast(ScalarKind::i64, row), tuple({cast(shape.index_kind, column), field(entry, 2)})});
  });
  const Expr rows = collect(keyed, partitioner(keyed.type().element().fields()[1], shape.rows));
  return tuple({rows, checked_width("scatter_csr", shape.columns, shape.index_kind), literal(false)});
}

namespace {

Expr scatter_by_options(const Call& a) {
  const Expr matrix = scatter_csr(a[0], MatrixShape::checked("scatter_csr", a[1], a[2]).holding(a[0]));
  return tidied(matrix, a.option<bool>("sort_indices"), a.option<bool>("sum_duplicates"));
}

// An engine's threads take the entries in no fixed order, so the matrix is made canonical.
Expr csr_arrays(const Call& a) {
  const Expr entries = zip(a.values);
  const MatrixShape shape =
      MatrixShape::checked("scatter_csr", integer(a.option("row_count")), integer(a.option("column_count")));
  const Expr matrix = sum_duplicates(scatter_csr(entries, shape.holding(entries)));
  const Expr rows = matrix[kRows];
  const Expr lengths = map(range(length(rows) + 1), [&](const Expr& i) {
    return if_else(i == 0, integer(0), length(lookup(rows, i - 1)));
  });
  const auto part = [stored = flatten(rows)](std::size_t number) {
    return map(stored, [number](const Expr& entry) { return entry[number]; });
  };
  return tuple({scan(lengths, BinaryOp::add), part(0), part(1), length(rows), matrix[kColumnCount]});
}

}  // namespace

void declare_scatter_csr(Operations& operations) {
  using enum ScalarKind;
  operations.add(
      "scatter_csr(entries, rows, columns, sort_indices: bool = false, sum_duplicates: bool = false)",
      "The matrix of `{row, column, value}` entries, which keep their order within a row",
      scatter_by_options);
  const Type arrays = Type::structure({Type::vector(i64), Type::vector(i64), Type::vector(f64), i64, i64},
                                      {"indptr", "indices", "data", "rows", "columns"});
  Operation& operation = operations.add(
      "csr_arrays(rows, columns, values, row_count: i64, column_count: i64)",
      "`{indptr, indices, data, rows, columns}` of the canonical matrix of those entries", csr_arrays);
  operation.sql = {{"csr", SqlForm::Kind::aggregate, {i64, i64, f64}, arrays}};
}

}  // namespace spotweld::ir::ops
