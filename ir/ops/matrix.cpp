#include "ir/ops/matrix.h"

#include "ir/ops/dictionaries.h"
#include "ir/ops/sequences.h"
#include "ir/ops/sorting.h"

namespace spotweld::ir::ops {
namespace {

Expr check_columns(const Expr& rows, const Expr& column_count) {
  const Failure outside{ErrorCode::out_of_range, "csr", "row {position} has column {0}, outside 0..{1}"};
  return map(rows, [&](const Expr& row) {
    const auto checked = [&](const Expr& entry) {
      return check(is_within(entry[0], column_count), tuple({}), outside, {entry[0], column_count - 1});
    };
    return reduce(map(row, checked), BinaryOp::add);
  });
}

// Most rows need nothing done.
Expr tidy_rows(const Expr& rows, const UnaryFunction& tidy) {
  return map(rows, [&](const Expr& row) {
    return if_else(has_rising_columns(row), row,
                   tidy(sort_by(row, [](const Expr& entry) { return entry[0]; })));
  });
}

}  // namespace

Expr csr(const Expr& indptr, const Expr& indices, const Expr& data, const Expr& row_count,
         const Expr& column_count) {
  if (!element_type("csr", "data", data).is_scalar())
    type_error("csr", "data must hold numbers, not " + data.type().element().to_string());
  const Expr offsets = as_positions("csr", "indptr", indptr);
  const Failure wrong_count{ErrorCode::invalid_value, "csr",
                            "indptr has length {0}, but {1} rows need one more than that many"};
  const Expr counted =
      check(length(offsets) == row_count + 1, offsets, wrong_count, {length(offsets), row_count});
  const Expr rows = segments(counted, zip({as_positions("csr", "indices", indices), data}));
  return tuple({validated(check_columns(rows, column_count), rows), column_count, literal(false)});
}

bool is_matrix(const Type& type) {
  if (!type.is_structure() || type.fields().size() != 3) return false;
  const Type& rows = type.fields()[kRows];
  if (type != Type::structure({rows, ScalarKind::i64, ScalarKind::boolean})) return false;
  if (!rows.is_vector() || !rows.element().is_vector() || !rows.element().element().is_structure())
    return false;
  const std::vector<Type>& entry = rows.element().element().fields();
  return entry.size() == 2 && (entry[0] == ScalarKind::i32 || entry[0] == ScalarKind::i64) &&
         entry[1].is_scalar();
}

const Type& value_type(const Type& matrix) { return matrix.fields()[kRows].element().element().fields()[1]; }

Expr rows_of(std::string_view operation, const Expr& matrix) {
  if (!is_matrix(matrix.type())) {
    type_error(operation, "the input is " + matrix.type().to_string() +
                              ", but must be a matrix from csr, scatter_csr or accumulate");
  }
  return matrix[kRows];
}

Expr has_rising_columns(const Expr& row) {
  const Expr pairs = max(length(row) - 1, 0);
  const Expr neighbours = zip({slice(row, integer(0), pairs), slice(row, length(row) - pairs, pairs)});
  return reduce(map(neighbours, [](const Expr& two) { return field(two, 0)[0] < field(two, 1)[0]; }),
                BinaryOp::min);
}

Expr sort_indices(const Expr& matrix) {
  return tuple({tidy_rows(rows_of("sort_indices", matrix), std::identity()), matrix[kColumnCount],
                matrix[kIsCanonical]});
}

Expr sum_duplicates(const Expr& matrix) {
  const Expr rows = rows_of("sum_duplicates", matrix);
  const BinaryOp sum = value_type(matrix.type()) == ScalarKind::boolean ? BinaryOp::max : BinaryOp::add;
  const auto merged = [&](const Expr& sorted) {
    return if_else(has_rising_columns(sorted), sorted, reduce_by_key(sorted, sum));
  };
  return tuple({tidy_rows(rows, merged), matrix[kColumnCount], literal(true)});
}

}  // namespace spotweld::ir::ops
