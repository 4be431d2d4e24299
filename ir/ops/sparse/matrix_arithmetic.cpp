#include "ir/ops/sparse/matrix_arithmetic.h"

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include <spotweld/promotion.h>

#include "ir/analysis/lengths.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sparse/matrix.h"
#include "ir/ops/sparse/matrix_cells.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

ScalarKind summing_kind(ScalarKind value) {
  if (is_float(value)) return f64;
  return value == boolean || is_signed(value) ? i64 : u64;
}

Expr as_sums(const Expr& totals, ScalarKind value) {
  return value == f32 ? map(totals, [](const Expr& total) { return cast(f32, total); }) : totals;
}

Expr sum_of(const Expr& row, ScalarKind kind) {
  return reduce(map(row, [&](const Expr& entry) { return cast(kind, entry[1]); }), BinaryOp::add);
}

// A result's columns are i32 if they fit, and narrowing them later would hold them twice.
Expr map_values(const Expr& matrix, const Expr& row, const UnaryFunction& function) {
  constexpr std::int64_t kMost = std::numeric_limits<std::int32_t>::max();
  const bool fits = size_bound(column_count_of(matrix), kMost).value_or(kMost + 1) <= kMost;
  return map(row, [&](const Expr& entry) {
    return tuple({fits ? cast(i32, entry[0]) : entry[0], function(entry)});
  });
}

Expr product(ScalarKind kind, const Expr& left, const Expr& right) {
  return binary(kind == boolean ? BinaryOp::bit_and : BinaryOp::multiply, cast(kind, left),
                cast(kind, right));
}

Expr one_for_each(const std::string& operation, const std::string& axis, const Expr& vector,
                  const Expr& count) {
  const Failure unequal{ErrorCode::invalid_value, operation,
                        "the vector has {0} elements, but the matrix has {1} " + axis + "s"};
  return check(length(vector) == count, vector, unequal, {length(vector), count});
}

// A sum or a product of numbers may take duplicates apart. Two trues in one cell are one true.
Expr with_addable_entries(std::string_view operation, const Expr& matrix) {
  rows_of(operation, matrix);
  return value_type(matrix.type()) == boolean ? with_distinct_cells(operation, matrix) : matrix;
}

}  // namespace

Expr map_entries(const Expr& matrix, const UnaryFunction& function) {
  const auto mapped = [&](const Expr& number, const Expr& row) {
    return map_values(matrix, row, [&](const Expr& entry) {
      const Expr value = function(located_entry(number, entry));
      if (!value.type().is_scalar())
        type_error("map_entries", "the function must give a number, not " + value.type().to_string());
      return value;
    });
  };
  const Expr cells = with_distinct_cells("map_entries", matrix);
  return with_rows(cells, map_with_index(part_of(cells, kRows), mapped));
}

Expr filter_entries(const Expr& matrix, const UnaryFunction& keep) {
  const auto kept = [&](const Expr& number, const Expr& row) {
    return filter(row, [&](const Expr& entry) { return keep(located_entry(number, entry)); });
  };
  const Expr cells = with_distinct_cells("filter_entries", matrix);
  return with_rows(cells, map_with_index(part_of(cells, kRows), kept));
}

Expr row_sums(const Expr& matrix) {
  const Expr rows = part_of(with_addable_entries("row_sums", matrix), kRows);
  const ScalarKind value = value_type(matrix.type()).scalar();
  return as_sums(map(rows, [&](const Expr& row) { return sum_of(row, summing_kind(value)); }), value);
}

Expr column_sums(const Expr& matrix) {
  const Expr rows = part_of(with_addable_entries("column_sums", matrix), kRows);
  const ScalarKind value = value_type(matrix.type()).scalar();
  const ScalarKind kind = summing_kind(value);
  const Expr zeros = map(range(column_count_of(matrix)), [&](const Expr&) { return constant(kind, 0); });
  const auto keyed = [&](const Expr&, const Expr& entry) {
    return tuple({cast(i64, entry[0]), cast(kind, entry[1])});
  };
  return as_sums(collect_entries(rows, vecmerger(zeros, BinaryOp::add), keyed), value);
}

Expr scale_rows(const Expr& matrix, const Expr& factors, ScalarKind kind) {
  const Expr addable = with_addable_entries("scale_rows", matrix);
  const Expr rows = part_of(addable, kRows);
  const auto scaled = [&](const Expr& pair) {
    return map_values(matrix, field(pair, 0),
                      [&](const Expr& entry) { return product(kind, entry[1], field(pair, 1)); });
  };
  return with_rows(addable,
                   map(zip({rows, one_for_each("scale_rows", "row", factors, length(rows))}), scaled));
}

Expr normalize_rows(const Expr& matrix, const Expr& total) {
  const Expr addable = with_addable_entries("normalize_rows", matrix);
  const Expr rows = part_of(addable, kRows);
  const ScalarKind kind = value_type(matrix.type()) == f32 ? f32 : f64;
  const auto normalized = [&](const Expr& row) {
    const Expr sum = sum_of(row, f64);
    const Expr factor = if_else(sum == 0, literal(1.0), total / sum);
    if (value_type(matrix.type()) != f64)
      return map_values(matrix, row,
                        [&](const Expr& entry) { return cast(kind, cast(f64, entry[1]) * factor); });
    // Only doubles can have a sum so small that the factor overflows. Scaling by a power of two is exact.
    const Expr overflows = unary(UnaryOp::abs, factor) == literal(std::numeric_limits<double>::infinity());
    const Expr boost = if_else(overflows, literal(0x1p1023), literal(1.0));
    const Expr rest = if_else(overflows, total / (sum * boost), factor);
    return map_values(matrix, row, [&](const Expr& entry) { return entry[1] * boost * rest; });
  };
  return with_rows(addable, map(rows, normalized));
}

Expr matvec(const Expr& matrix, const Expr& vector, ScalarKind kind) {
  const Expr rows = part_of(with_addable_entries("matvec", matrix), kRows);
  const Expr factors = one_for_each("matvec", "column", vector, column_count_of(matrix));
  return map(rows, [&](const Expr& row) {
    const Expr terms = map(row, [&](const Expr& entry) {
      return product(kind, entry[1], lookup(factors, cast(i64, entry[0])));
    });
    return reduce(terms, adding(kind));
  });
}

namespace {

ScalarKind product_kind(std::string_view operation, const Expr& matrix, const Expr& vector) {
  const ScalarKind value = rows_of(operation, matrix).type().element().element().fields()[1].scalar();
  const Type& element = element_type(operation, "the vector", vector);
  if (!element.is_scalar())
    type_error(operation, "the vector is " + vector.type().to_string() + ", but must hold numbers");
  if (const auto kind = detail::common_kind({value, false}, {element.scalar(), false})) return *kind;
  type_error(operation,
             "no type holds both " + Type(value).to_string() + " and " + element.to_string() + "; cast one");
}

Expr normalize_to_total(const Expr& matrix, const Expr& total) {
  if (!total.type().is_scalar())
    type_error("normalize_rows", "the total must be a number, not " + total.type().to_string());
  return normalize_rows(matrix, cast(ScalarKind::f64, total));
}

}  // namespace

void declare_matrix_arithmetic(Operations& operations) {
  operations.add("map_entries(matrix, f: function)", "Each stored cell replaced by `f({row, column, value})`",
                 map_entries);
  operations.add("filter_entries(matrix, keep: function)",
                 "The stored cells for which `keep({row, column, value})` is true", filter_entries);
  operations.add("row_sums(matrix)", "Each row's sum. Integers add in 64 bits, and floats keep their type",
                 row_sums);
  operations.add("column_sums(matrix)", "Each column's sum, likewise", column_sums);
  operations.add("scale_rows(matrix, factors)", "Each row times its factor", [](const Call& a) {
    return scale_rows(a[0], a[1], product_kind("scale_rows", a[0], a[1]));
  });
  operations.add("normalize_rows(matrix, total)",
                 "Each row scaled so that it sums to `total`, unless it sums to zero", normalize_to_total);
  operations.add("matvec(matrix, vector)", "The matrix times a vector",
                 [](const Call& a) { return matvec(a[0], a[1], product_kind("matvec", a[0], a[1])); });
}

}  // namespace spotweld::ir::ops
