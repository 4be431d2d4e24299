#include "ir/ops/sparse/matrix_cells.h"

#include <cstdint>
#include <functional>
#include <optional>

#include "ir/analysis/annotations.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/relational/dictionaries.h"
#include "ir/ops/sequence/idioms.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sparse/matrix.h"
#include "ir/ops/sparse/matrix_layout.h"

namespace spotweld::ir::ops {
namespace {

// A row may have a byte for each column if that is no more than this for each of its entries.
constexpr std::int64_t kBytesPerEntry = 128;

// Operations hand on the nodes of a matrix's flag and of its number of columns, so those carry annotations.
// The flag's says that there are no duplicates, and a chain then looks for them once. The number's has each
// column's number before `take_columns`, in which order the rows are likely to be.
constexpr std::string_view kDistinct = "distinct cells";
constexpr std::string_view kColumnOrder = "order of columns";

Expr marked_distinct(const Expr& is_canonical) { return annotate(is_canonical, kDistinct); }

std::optional<Expr> column_order(const Expr& matrix) {
  const Expr count = column_count_of(matrix);
  const auto order = annotation(count, kColumnOrder);
  return order ? std::optional(order->front()) : std::nullopt;
}

bool is_known_distinct(const Expr& matrix) {
  const Expr flag = part_of(matrix, kIsCanonical);
  const auto known = literal_value(flag);
  return known ? known->as<bool>() : annotation(flag, kDistinct).has_value();
}

Expr column_of(const Expr& entry) { return cast(ScalarKind::i64, entry[0]); }

Expr rises_in(const Expr& order, const Expr& row) {
  const Expr pairs = max(length(row) - 1, 0);
  const auto rises = [&](const Expr& two) {
    return lookup(order, column_of(field(two, 0))) < lookup(order, column_of(field(two, 1)));
  };
  const Expr neighbours = zip({slice(row, integer(0), pairs), slice(row, length(row) - pairs, pairs)});
  return reduce(map(neighbours, rises), BinaryOp::min);
}

// Whether ticking off a row's columns is cheap, and shows them to be distinct.
Expr ticks_each_once(const Expr& row, const Expr& column_count) {
  // It depends on the row, so that no part of this leaves the branch.
  const Expr width = min(column_count, length(row) * kBytesPerEntry);
  const Expr ticks = map(row, [](const Expr& entry) { return tuple({column_of(entry), literal(true)}); });
  const Expr ticked = collect(ticks, vecmerger(repeated(literal(false), width), BinaryOp::max));
  return logical_and(width == column_count, count_if(ticked, std::identity()) == length(row));
}

Expr broadcast(const Expr& positions, const Expr& count) {
  return map(range(count), [&](const Expr& i) { return lookup(positions, min(i, length(positions) - 1)); });
}

// The part of a sorted row from which on no column is less than `column`, cut to one entry.
Expr first_from(const Expr& row, const Expr& column) {
  const auto is_before = [&](const Expr& i) { return column_of(lookup(row, i)) < column; };
  return slice(row, first_failing(integer(0), length(row), is_before), integer(1));
}

Expr distinct_rows(const Expr& matrix, const Expr& /*first*/) {
  if (is_known_distinct(matrix)) return matrix;
  const BinaryOp sum = adding(value_type(matrix.type()));
  const auto order = column_order(matrix);
  const Expr rows = map(part_of(matrix, kRows), [&](const Expr& row) {
    const Expr rises = order ? rises_in(*order, row) : has_rising_columns(row);
    return if_else(logical_or(rises, ticks_each_once(row, column_count_of(matrix))), row,
                   reduce_by_key(row, sum));
  });
  return tuple({rows, column_count_of(matrix), marked_distinct(part_of(matrix, kIsCanonical))});
}

// Both lists are checked, and have one length.
Expr cells_at(const Expr& matrix, const Expr& rows, const Expr& columns) {
  if (const std::optional<Expr> source = stored_columns(matrix)) return cells_at(*source, columns, rows);
  const Expr is_canonical = part_of(matrix, kIsCanonical);
  return map(zip({part_of(take_rows(matrix, rows), kRows), columns}), [&](const Expr& pair) {
    const Expr row = field(pair, 0);
    const Expr column = field(pair, 1);
    const Expr found = filter(if_else(is_canonical, first_from(row, column), row),
                              [&](const Expr& entry) { return column_of(entry) == column; });
    return reduce(map(found, [](const Expr& entry) { return entry[1]; }), adding(value_type(matrix.type())));
  });
}

}  // namespace

Expr with_distinct_cells(std::string_view operation, const Expr& matrix) {
  rows_of(operation, matrix);
  if (is_known_distinct(matrix)) return matrix;
  return in_stored_layout(matrix, {distinct_rows, [&](const Expr& source, const Expr& /*first*/) {
                                     return with_distinct_cells(operation, source);
                                   }});
}

Expr with_addable_entries(std::string_view operation, const Expr& matrix) {
  rows_of(operation, matrix);
  return value_type(matrix.type()) == ScalarKind::boolean ? with_distinct_cells(operation, matrix) : matrix;
}

Expr with_chosen_columns(const Expr& source, const Expr& chosen, const Expr& indices) {
  const Expr flag = part_of(chosen, kIsCanonical);
  const Expr count = column_count_of(chosen);
  if (is_known_distinct(source)) return tuple({part_of(chosen, kRows), count, marked_distinct(flag)});
  const auto earlier = column_order(source);
  return tuple({part_of(chosen, kRows),
                annotate(count, kColumnOrder, {earlier ? gather(*earlier, indices) : indices}), flag});
}

Expr take_cells(const Expr& matrix, const Expr& rows, const Expr& columns) {
  rows_of("take_cells", matrix);
  const Expr down = checked_selection("take_cells", "row", rows, row_count_of(matrix));
  const Expr across = checked_selection("take_cells", "column", columns, column_count_of(matrix));
  const Failure unequal{ErrorCode::out_of_range, "take_cells", "{0} rows cannot be paired with {1} columns"};
  const Expr count = check((length(down) == length(across)) | (length(down) == 1) | (length(across) == 1),
                           if_else(length(down) == 1, length(across), length(down)), unequal,
                           {length(down), length(across)});
  return cells_at(matrix, broadcast(down, count), broadcast(across, count));
}

void declare_matrix_cells(Operations& operations) {
  operations.add("take_cells(matrix, rows, columns)",
                 "The value at each pair of a row and a column. A list of one is repeated", take_cells);
}

}  // namespace spotweld::ir::ops
