#include "ir/ops/sparse/matrix.h"

#include <functional>
#include <limits>
#include <optional>
#include <utility>

#include "ir/analysis/annotations.h"
#include "ir/analysis/lengths.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/relational/dictionaries.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sequence/sorting.h"
#include "ir/ops/sparse/matrix_layout.h"
#include "ir/ops/sparse/scatter_csr.h"

namespace spotweld::ir::ops {
namespace {

// The annotation on the rows of a view of a user's arrays. A selection takes the unchecked rows from it, and
// so reads no others.
constexpr std::string_view kView = "view of rows";
enum ViewPart : std::uint8_t { kValidation, kUnchecked, kFirstRow };

// Gives an empty struct. A `number` is the row's in the user's arrays, where that is not the loop's position.
Expr check_columns(const Expr& row, const Expr& column_count, const std::optional<Expr>& number) {
  const std::string place = number ? "row {2}, at position {position} of the selection," : "row {position}";
  const Failure outside{ErrorCode::out_of_range, "csr", place + " has column {0}, outside 0..{1}"};
  // In 32 bits, twice as many columns are compared at once.
  const Expr narrow_count = cast(ScalarKind::u32, min(column_count, std::int64_t{1} << 31));
  const auto checked = [&](const Expr& entry) {
    const Expr is_inside = entry[0].type() == ScalarKind::i32 ? cast(ScalarKind::u32, entry[0]) < narrow_count
                                                              : is_within(entry[0], column_count);
    Exprs details = {entry[0], column_count - 1};
    if (number) details.push_back(*number);
    return check(is_inside, tuple({}), outside, std::move(details));
  };
  return reduce(map(row, checked), BinaryOp::add);
}

// Unchecked rows have columns of any integer type.
Expr with_signed_columns(const Expr& rows) {
  const ScalarKind kind = rows.type().element().element().fields()[0].scalar();
  if (kind == ScalarKind::i32 || kind == ScalarKind::i64) return rows;
  const ScalarKind wider = size_of(kind) < size_of(ScalarKind::i32) ? ScalarKind::i32 : ScalarKind::i64;
  return map(rows, [&](const Expr& row) {
    return map(row, [&](const Expr& entry) { return tuple({cast(wider, entry[0]), entry[1]}); });
  });
}

// The rows of a view. With a `first` row they are a slice of the user's.
Expr viewed(const Expr& unchecked, const Expr& column_count, const std::optional<Expr>& first) {
  const Expr validation = map_with_index(unchecked, [&](const Expr& index, const Expr& row) {
    return check_columns(row, column_count, first ? std::optional(*first + index) : std::nullopt);
  });
  return annotate(with_signed_columns(unchecked), kView, {validation, unchecked, first.value_or(integer(0))});
}

// What `rows` is computed from, row by row. To ask for its length stores nothing that could have fused.
Expr as_long_as(Expr rows) {
  while (true) {
    if (const auto view = annotation(rows, kView)) return (*view)[kUnchecked];
    const Expr plain = without_annotation(rows);
    const For* mapping = mapping_loop(plain);
    if (mapping == nullptr || mapping->inputs[0].as<Range>() != nullptr) return rows;
    rows = mapping->inputs[0];
  }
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
         const Expr& column_count, bool is_canonical) {
  if (!element_type("csr", "data", data).is_scalar())
    type_error("csr", "data must hold numbers, not " + data.type().element().to_string());
  const Expr offsets = as_positions("csr", "indptr", indptr);
  const Failure wrong_count{ErrorCode::invalid_value, "csr",
                            "indptr has length {0}, but {1} rows need one more than that many"};
  const Expr counted =
      check(length(offsets) == row_count + 1, offsets, wrong_count, {length(offsets), row_count});
  expect_integer("csr", "each of indices", element_type("csr", "indices", indices));
  const Failure unequal{ErrorCode::invalid_value, "csr", "indices has length {0}, but data has length {1}"};
  const Expr paired =
      check(length(indices) == length(data), counted, unequal, {length(indices), length(data)});
  const Expr rows = viewed(segments(paired, zip({indices, data})), column_count, std::nullopt);
  return tuple({rows, column_count, literal(is_canonical)});
}

Type matrix_type(ScalarKind column, ScalarKind value) {
  const Type rows = Type::vector(Type::vector(Type::structure({column, value})));
  return Type::structure({rows, ScalarKind::i64, ScalarKind::boolean});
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
  return part_of(matrix, kRows);
}

ScalarKind column_kind(const Type& matrix) {
  return matrix.fields()[kRows].element().element().fields()[0].scalar();
}

ScalarKind narrow_column_kind(const Expr& matrix) {
  constexpr std::int64_t kMost = std::numeric_limits<std::int32_t>::max();
  const bool fits = size_bound(column_count_of(matrix), kMost).value_or(kMost + 1) <= kMost;
  return fits ? ScalarKind::i32 : column_kind(matrix.type());
}

Expr with_rows(const Expr& matrix, const Expr& rows) {
  return tuple({rows, column_count_of(matrix), part_of(matrix, kIsCanonical)});
}

Expr part_of(const Expr& matrix, MatrixPart part) {
  const auto* written = matrix.as<MakeStruct>();
  return written != nullptr ? written->values[part] : matrix[part];
}

Expr row_count_of(const Expr& matrix) {
  if (const std::optional<Expr> source = stored_columns(matrix)) return column_count_of(*source);
  const Exprs parts = stacked_parts(matrix);
  if (parts.size() == 1) return length(as_long_as(part_of(matrix, kRows)));
  Expr count = integer(0);
  for (const Expr& part : parts) count = count + row_count_of(part);
  return count;
}

Expr one_for_each(const std::string& operation, const std::string& axis, const Expr& vector,
                  const Expr& count) {
  const Failure unequal{ErrorCode::invalid_value, operation,
                        "the vector has {0} elements, but the matrix has {1} " + axis + "s"};
  return check(length(vector) == count, vector, unequal, {length(vector), count});
}

Expr located_entry(const Expr& row, const Expr& entry) {
  return tuple({row, cast(ScalarKind::i64, entry[0]), entry[1]});
}

Expr collect_entries(const Expr& rows, const Expr& builder, const BinaryFunction& function) {
  return result(for_each(rows, builder, [&](const Expr& outer, const Expr& number, const Expr& row) {
    return for_each(row, outer, [&](const Expr& inner, const Expr&, const Expr& entry) {
      return merge(inner, function(number, entry));
    });
  }));
}

BinaryOp adding(const Type& value) { return value == ScalarKind::boolean ? BinaryOp::max : BinaryOp::add; }

std::optional<Expr> unchecked_rows(const Expr& matrix) {
  const auto view = annotation(part_of(matrix, kRows), kView);
  return view ? std::optional((*view)[kUnchecked]) : std::nullopt;
}

Expr rows_between(const Expr& matrix, const Expr& first, const Expr& end) {
  const auto view = annotation(part_of(matrix, kRows), kView);
  const Expr chosen = slice(view ? (*view)[kUnchecked] : part_of(matrix, kRows), first, end - first);
  if (!view) return with_rows(matrix, chosen);
  return with_rows(matrix, viewed(chosen, column_count_of(matrix), (*view)[kFirstRow] + first));
}

Expr rows_at(const Expr& matrix, const Expr& indices, const Expr& checked) {
  const auto view = annotation(part_of(matrix, kRows), kView);
  const Expr chosen = gather(view ? (*view)[kUnchecked] : part_of(matrix, kRows), checked);
  if (!view) return with_rows(matrix, chosen);
  // Each row is checked as it is taken, so that this loop fuses with its reader.
  const Expr valid = map(zip({indices, chosen}), [&](const Expr& pair) {
    const Expr number = (*view)[kFirstRow] + cast(ScalarKind::i64, field(pair, 0));
    return validated(check_columns(field(pair, 1), column_count_of(matrix), number), field(pair, 1));
  });
  return with_rows(matrix, with_signed_columns(valid));
}

Expr has_rising_columns(const Expr& row) {
  const Expr pairs = max(length(row) - 1, 0);
  const Expr neighbours = zip({slice(row, integer(0), pairs), slice(row, length(row) - pairs, pairs)});
  return reduce(map(neighbours, [](const Expr& two) { return field(two, 0)[0] < field(two, 1)[0]; }),
                BinaryOp::min);
}

Expr sort_indices(const Expr& matrix) {
  rows_of("sort_indices", matrix);
  const auto by_rows = [](const Expr& part, const Expr& /*first*/) {
    return with_rows(part, tidy_rows(part_of(part, kRows), std::identity()));
  };
  return in_stored_layout(matrix,
                          {by_rows, [](const Expr& source, const Expr& /*first*/) { return source; }});
}

Expr sum_duplicates(const Expr& matrix) {
  rows_of("sum_duplicates", matrix);
  const BinaryOp sum = adding(value_type(matrix.type()));
  const auto merged = [&](const Expr& sorted) {
    return if_else(has_rising_columns(sorted), sorted, reduce_by_key(sorted, sum));
  };
  const auto by_rows = [&](const Expr& part, const Expr& /*first*/) {
    if (literal_value(part_of(part, kIsCanonical)) == Scalar::of(true)) return part;
    return tuple({tidy_rows(part_of(part, kRows), merged), column_count_of(part), literal(true)});
  };
  return in_stored_layout(
      matrix, {by_rows, [](const Expr& source, const Expr& /*first*/) { return sum_duplicates(source); }});
}

void declare_matrix(Operations& operations) {
  operations.add("csr(indptr, indices, data, rows, columns, is_canonical: bool = false)",
                 "A view of SciPy's three arrays, whose offsets and columns are checked", [](const Call& a) {
                   const MatrixShape shape = MatrixShape::checked("csr", a[3], a[4]);
                   return csr(a[0], a[1], a[2], shape.rows, shape.columns, a.option<bool>("is_canonical"));
                 });
  operations.add("sort_indices(matrix)", "Each row sorted by column, stably", sort_indices);
  operations.add("sum_duplicates(matrix)",
                 "The canonical form: each row sorted, and the entries of one column summed", sum_duplicates);
}

}  // namespace spotweld::ir::ops
