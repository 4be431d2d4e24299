#include "ir/ops/sparse/matrix_arithmetic.h"

#include <limits>
#include <string>
#include <string_view>

#include <spotweld/promotion.h>

#include "ir/ops/basic/operation.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sparse/matrix.h"
#include "ir/ops/sparse/matrix_cells.h"
#include "ir/ops/sparse/matrix_layout.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

Expr map_values(const Expr& matrix, const Expr& row, const UnaryFunction& function) {
  const ScalarKind kind = narrow_column_kind(matrix);
  return map(row, [&](const Expr& entry) { return tuple({cast(kind, entry[0]), function(entry)}); });
}

// `function`, for the entries of a transpose of the rows from `first` on.
UnaryFunction of_turned_entry(const UnaryFunction& function, const Expr& first) {
  return [=](const Expr& entry) { return function(tuple({first + entry[1], entry[0], entry[2]})); };
}

// Like `map_entries`, but entry by entry.
Expr map_stored(const Expr& matrix, const UnaryFunction& function) {
  const auto by_rows = [&](const Expr& part, const Expr& first) {
    return with_rows(part, map_with_index(part_of(part, kRows), [&](const Expr& number, const Expr& row) {
                       return map_values(part, row, [&](const Expr& entry) {
                         return function(located_entry(first + number, entry));
                       });
                     }));
  };
  return in_stored_layout(matrix, {by_rows, [&](const Expr& source, const Expr& first) {
                                     return map_stored(source, of_turned_entry(function, first));
                                   }});
}

// What `normalize_rows` makes of the values in a row that has the f64 `sum`.
UnaryFunction normalizer(const Type& value, const Expr& sum, const Expr& total) {
  const Expr factor = if_else(sum == 0, literal(1.0), total / sum);
  if (value != f64)
    return [=](const Expr& x) { return cast(value == f32 ? f32 : f64, cast(f64, x) * factor); };
  // Only doubles can have a sum so small that the factor overflows. Scaling by a power of two is exact.
  const Expr overflows = unary(UnaryOp::abs, factor) == literal(std::numeric_limits<double>::infinity());
  const Expr boost = if_else(overflows, literal(0x1p1023), literal(1.0));
  const Expr rest = if_else(overflows, total / (sum * boost), factor);
  return [=](const Expr& x) { return x * boost * rest; };
}

Expr normalize_to_total(const Expr& matrix, const Expr& total) {
  if (!total.type().is_scalar())
    type_error("normalize_rows", "the total must be a number, not " + total.type().to_string());
  return normalize_rows(matrix, cast(f64, total));
}

}  // namespace

Expr map_entries(const Expr& matrix, const UnaryFunction& function) {
  return map_stored(with_distinct_cells("map_entries", matrix), [&](const Expr& entry) {
    const Expr value = function(entry);
    if (!value.type().is_scalar())
      type_error("map_entries", "the function must give a number, not " + value.type().to_string());
    return value;
  });
}

Expr filter_entries(const Expr& matrix, const UnaryFunction& keep) {
  const auto by_rows = [&](const Expr& part, const Expr& first) {
    return with_rows(
        part, map_with_index(part_of(part, kRows), [&](const Expr& number, const Expr& row) {
          return filter(row, [&](const Expr& entry) { return keep(located_entry(first + number, entry)); });
        }));
  };
  const auto by_columns = [&](const Expr& source, const Expr& first) {
    return filter_entries(source, of_turned_entry(keep, first));
  };
  return in_stored_layout(with_distinct_cells("filter_entries", matrix), {by_rows, by_columns});
}

Expr scale_rows(const Expr& matrix, const Expr& factors) {
  const ScalarKind kind = product_kind("scale_rows", matrix, factors);
  const Expr all = one_for_each("scale_rows", "row", factors, row_count_of(matrix));
  const auto by_rows = [&](const Expr& part, const Expr& first) {
    const Expr own = slice(all, first, row_count_of(part));
    return with_rows(part, map(zip({part_of(part, kRows), own}), [&](const Expr& pair) {
                       return map_values(part, field(pair, 0), [&](const Expr& entry) {
                         return product(kind, entry[1], field(pair, 1));
                       });
                     }));
  };
  const auto by_columns = [&](const Expr& source, const Expr& first) {
    return scale_columns(source, slice(all, first, column_count_of(source)));
  };
  return in_stored_layout(with_addable_entries("scale_rows", matrix), {by_rows, by_columns});
}

Expr scale_columns(const Expr& matrix, const Expr& factors) {
  const ScalarKind kind = product_kind("scale_columns", matrix, factors);
  const Expr all = one_for_each("scale_columns", "column", factors, column_count_of(matrix));
  return map_stored(with_addable_entries("scale_columns", matrix),
                    [&](const Expr& entry) { return product(kind, entry[2], lookup(all, entry[1])); });
}

Expr normalize_rows(const Expr& matrix, const Expr& total) {
  const Expr addable = with_addable_entries("normalize_rows", matrix);
  const Type& value = value_type(matrix.type());
  const auto by_rows = [&](const Expr& part, const Expr& /*first*/) {
    return with_rows(part, map(part_of(part, kRows), [&](const Expr& row) {
                       const Expr sum = reduce(
                           map(row, [](const Expr& entry) { return cast(f64, entry[1]); }), BinaryOp::add);
                       const UnaryFunction scaled = normalizer(value, sum, total);
                       return map_values(part, row, [&](const Expr& entry) { return scaled(entry[1]); });
                     }));
  };
  const auto by_columns = [&](const Expr& source, const Expr& /*first*/) {
    const Expr sums = scatter_entries(source, literal(0.0), column_count_of(source), BinaryOp::add,
                                      [](const Expr& b, const Expr&, const Expr& row, const Expr& x) {
                                        return merge(b, tuple({row, cast(f64, x)}));
                                      });
    return map_stored(source, [&](const Expr& entry) {
      return normalizer(value, lookup(sums, entry[1]), total)(entry[2]);
    });
  };
  return in_stored_layout(addable, {by_rows, by_columns});
}

ScalarKind promoted_kind(std::string_view operation, ScalarKind left, ScalarKind right) {
  if (const auto kind = detail::common_kind({left, false}, {right, false})) return *kind;
  type_error(operation, "no type holds both " + Type(left).to_string() + " and " + Type(right).to_string() +
                            "; cast one");
}

ScalarKind product_kind(std::string_view operation, const Expr& matrix, const Expr& vector) {
  rows_of(operation, matrix);
  if (is_matrix(vector.type())) {
    type_error(operation,
               "both operands are sparse, but one must be dense\n"
               "  hint: gram gives a matrix's transpose times itself, and to_dense makes a matrix dense");
  }
  const Type& element = element_type(operation, "the vector", vector);
  if (!element.is_scalar())
    type_error(operation, "the vector is " + vector.type().to_string() + ", but must hold numbers");
  return promoted_kind(operation, value_type(matrix.type()).scalar(), element.scalar());
}

Expr product(ScalarKind kind, const Expr& left, const Expr& right) {
  return binary(kind == boolean ? BinaryOp::bit_and : BinaryOp::multiply, cast(kind, left),
                cast(kind, right));
}

void declare_matrix_arithmetic(Operations& operations) {
  operations.add("map_entries(matrix, f: function)", "Each stored cell replaced by `f({row, column, value})`",
                 map_entries);
  operations.add("filter_entries(matrix, keep: function)",
                 "The stored cells for which `keep({row, column, value})` is true", filter_entries);
  operations.add("scale_rows(matrix, factors)", "Each row times its factor", scale_rows);
  operations.add("scale_columns(matrix, factors)", "Each column times its factor", scale_columns);
  operations.add("normalize_rows(matrix, total)",
                 "Each row scaled so that it sums to `total`, unless it sums to zero", normalize_to_total);
}

}  // namespace spotweld::ir::ops
