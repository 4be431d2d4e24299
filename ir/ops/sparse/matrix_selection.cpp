// Selecting some of the rows or columns of a matrix, in whichever layout it is stored.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "ir/analysis/annotations.h"
#include "ir/analysis/lengths.h"
#include "ir/ops/basic/indices.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/relational/reindex.h"
#include "ir/ops/sequence/idioms.h"
#include "ir/ops/sequence/sorting.h"
#include "ir/ops/sparse/index_width.h"
#include "ir/ops/sparse/matrix.h"
#include "ir/ops/sparse/matrix_cells.h"
#include "ir/ops/sparse/matrix_forms.h"
#include "ir/ops/sparse/matrix_layout.h"

namespace spotweld::ir::ops {
namespace {

// Annotations on the rows of a selection of columns, with the matrix and what selects them. A later selection
// of rows goes to that matrix, and so computes and stores no other rows.
constexpr std::string_view kColumnsAt = "columns at";
constexpr std::string_view kRepeatableColumnsAt = "repeatable columns at";
constexpr std::string_view kColumnsBetween = "columns between";

Expr checked_begin(const std::string& axis, const Expr& begin, const Expr& end, const Expr& count) {
  const Failure outside{ErrorCode::out_of_range, "slice_" + axis,
                        "cannot take the " + axis + " from {0} up to {1} of a matrix with {2} " + axis};
  return check(is_within(begin, count + 1) & (begin <= end), begin, outside, {begin, end, count});
}

// The entries for which `target` gives a column that is not negative, in that column.
Expr moved_entries(const Expr& row, ScalarKind kind, const UnaryFunction& target) {
  const Expr moved =
      map(row, [&](const Expr& entry) { return tuple({cast(kind, target(entry[0])), entry[1]}); });
  return filter(moved, [](const Expr& entry) { return entry[0] >= 0; });
}

Expr where_true(const Expr& vector, const Expr& flags) {
  const Expr kept = filter(zip({vector, flags}), [](const Expr& pair) { return field(pair, 1); });
  return map(kept, [](const Expr& pair) { return field(pair, 0); });
}

Expr numbered_positions(const Expr& positions, ScalarKind kind) {
  return map_with_index(positions,
                        [&](const Expr& i, const Expr& one) { return tuple({one, cast(kind, i)}); });
}

// For each of `count` positions, the last place where `positions` has it, or -1.
Expr places_of(const Expr& positions, const Expr& count, ScalarKind kind) {
  return collect(numbered_positions(positions, kind),
                 vecmerger(repeated(constant(kind, -1), count), BinaryOp::max));
}

// The columns at `indices`, which are checked, and may repeat.
Expr repeatable_columns(const Expr& matrix, const Expr& indices) {
  const ScalarKind kind = index_kind_for(indices);
  const Expr count = checked_width("take_rows", length(indices), kind);
  const Expr width = column_count_of(matrix);
  const Expr last_places = places_of(indices, width, kind);
  const Expr are_distinct = count_if(last_places, [](const Expr& place) { return place >= 0; }) == count;
  const Expr all_places = collect(numbered_positions(indices, kind), partitioner(kind, width));
  const auto copy_entry = [&](const Expr& copies, const Expr&, const Expr& entry) {
    return for_each(
        lookup(all_places, cast(ScalarKind::i64, entry[0])), copies,
        [&](const Expr& b, const Expr&, const Expr& place) { return merge(b, tuple({place, entry[1]})); });
  };
  const auto chosen = [&](const Expr& row) {
    const Expr once = moved_entries(
        row, kind, [&](const Expr& column) { return lookup(last_places, cast(ScalarKind::i64, column)); });
    return if_else(are_distinct, once, result(for_each(row, appender(once.type().element()), copy_entry)));
  };
  const auto by_rows = [&](const Expr& part, const Expr& /*first*/) {
    const Expr rises = has_rising_columns(numbered_positions(indices, kind));
    const Expr rows = annotate(map(part_of(part, kRows), chosen), kRepeatableColumnsAt, {part, indices});
    return tuple({rows, count, part_of(part, kIsCanonical) & rises});
  };
  return in_stored_layout(matrix, {.by_rows = by_rows});
}

// If `matrix` is some columns of another: the same columns of what `select` makes of that one.
std::optional<Expr> rows_before_columns(const Expr& matrix, const UnaryFunction& select) {
  const Expr rows = part_of(matrix, kRows);
  if (const auto given = annotation(rows, kColumnsAt)) return take_columns(select((*given)[0]), (*given)[1]);
  if (const auto given = annotation(rows, kRepeatableColumnsAt))
    return repeatable_columns(select((*given)[0]), (*given)[1]);
  if (const auto given = annotation(rows, kColumnsBetween))
    return slice_columns(select((*given)[0]), (*given)[1], (*given)[2]);
  return std::nullopt;
}

// Each part gives its share of the rows, and those are then put in order.
Expr rows_of_stack(const Expr& matrix, const Expr& checked) {
  const Expr numbered = numbered_positions(checked, ScalarKind::i64);
  Exprs shares;
  Exprs origins;
  Expr first = integer(0);
  for (const Expr& part : stacked_parts(matrix)) {
    const Expr count = row_count_of(part);
    const Expr own = filter(numbered, [&](const Expr& pair) { return is_within(pair[0] - first, count); });
    shares.push_back(take_rows(part, map(own, [&](const Expr& pair) { return pair[0] - first; })));
    origins.push_back(map(own, [](const Expr& pair) { return pair[1]; }));
    first = first + count;
  }
  const Expr order = places_of(end_to_end(origins), length(checked), ScalarKind::i64);
  return with_rows(matrix, gather(part_of(stacked(shares), kRows), order));
}

// The rows with only the columns that `index` has, each under its position there.
Expr chosen_columns(const Expr& matrix, const Expr& wanted, const Expr& index, ScalarKind kind) {
  UnaryFunction target = [&](const Expr& column) { return position_of(index, column); };
  if (const std::optional<Expr> source = known_transpose(matrix)) {
    const Expr ascending = sort_by(wanted, [](const Expr& column) { return column; });
    const Expr positions = map(ascending, target);
    return columns_as_rows(take_rows(*source, ascending), kind,
                           [&](const Expr& row) { return lookup(positions, row); });
  }
  // A table of all columns is read several times as fast as the dictionary.
  constexpr std::int64_t kWidestTable = 1 << 17;
  if (size_bound(column_count_of(matrix), kWidestTable).value_or(kWidestTable + 1) <= kWidestTable) {
    target = [places = places_of(validated(index, wanted), column_count_of(matrix), kind)](
                 const Expr& column) { return lookup(places, cast(ScalarKind::i64, column)); };
  }
  const Expr rows =
      map(part_of(matrix, kRows), [&](const Expr& row) { return moved_entries(row, kind, target); });
  return annotate(rows, kColumnsAt, {matrix, wanted});
}

}  // namespace

Expr checked_selection(const std::string& operation, const std::string& axis, const Expr& indices,
                       const Expr& count) {
  expect_integer(operation, "an index", element_type(operation, "the list of indices", indices));
  const Failure outside{
      ErrorCode::out_of_range, operation,
      "position {position} asks for " + axis + " {0}, but the matrix has {1} " + axis + "s"};
  return map(indices, [&](const Expr& index) {
    return check(is_within(index, count), cast(ScalarKind::i64, index), outside, {index, count});
  });
}

Expr slice_rows(const Expr& matrix, const Expr& begin, const Expr& end) {
  rows_of("slice_rows", matrix);
  if (const auto early =
          rows_before_columns(matrix, [&](const Expr& all) { return slice_rows(all, begin, end); }))
    return *early;
  const Expr start = checked_begin("rows", begin, end, row_count_of(matrix));
  const auto within = [](const Expr& bound, const Expr& first, const Expr& count) {
    return min(max(bound - first, 0), count);
  };
  const auto by_rows = [&](const Expr& part, const Expr& first) {
    return rows_between(part, within(start, first, row_count_of(part)),
                        within(end, first, row_count_of(part)));
  };
  const auto by_columns = [&](const Expr& source, const Expr& first) {
    const Expr count = column_count_of(source);
    return slice_columns(source, within(start, first, count), within(end, first, count));
  };
  return in_stored_layout(matrix, {by_rows, by_columns});
}

Expr slice_columns(const Expr& matrix, const Expr& begin, const Expr& end) {
  rows_of("slice_columns", matrix);
  const Expr start = checked_begin("columns", begin, end, column_count_of(matrix));
  const Expr stop = min(end, column_count_of(matrix));
  const auto by_rows = [&](const Expr& part, const Expr& /*first*/) {
    const ScalarKind kind = narrow_column_kind(part);
    const auto target = [&](const Expr& column) {
      const Expr wide = cast(ScalarKind::i64, column);
      return if_else(wide < stop, wide - start, integer(-1));
    };
    const Expr rows =
        map(part_of(part, kRows), [&](const Expr& row) { return moved_entries(row, kind, target); });
    return tuple(
        {annotate(rows, kColumnsBetween, {part, start, stop}), stop - start, part_of(part, kIsCanonical)});
  };
  return in_stored_layout(matrix, {by_rows, [&](const Expr& source, const Expr& /*first*/) {
                                     return slice_rows(source, start, stop);
                                   }});
}

Expr take_rows(const Expr& matrix, const Expr& indices) {
  rows_of("take_rows", matrix);
  if (const auto early =
          rows_before_columns(matrix, [&](const Expr& all) { return take_rows(all, indices); }))
    return *early;
  const Expr checked = checked_selection("take_rows", "row", indices, row_count_of(matrix));
  if (stacked_parts(matrix).size() > 1) return rows_of_stack(matrix, checked);
  return in_stored_layout(
      matrix,
      {[&](const Expr& part, const Expr& /*first*/) { return rows_at(part, indices, checked); },
       [&](const Expr& source, const Expr& /*first*/) { return repeatable_columns(source, checked); }});
}

Expr compress_rows(const Expr& matrix, const Expr& mask) {
  rows_of("compress_rows", matrix);
  if (const Type& flag = element_type("compress_rows", "the mask", mask); flag != ScalarKind::boolean)
    type_error("compress_rows", "the mask holds " + flag.to_string() + ", but must hold bools");
  const Failure unequal{ErrorCode::out_of_range, "compress_rows",
                        "the mask has {0} elements, but the matrix has {1} rows"};
  const Expr count = row_count_of(matrix);
  const Expr flags = check(length(mask) == count, mask, unequal, {length(mask), count});
  const auto kept = [&](const Expr& first, const Expr& size) {
    return where_true(map(range(size), std::identity()), slice(flags, first, size));
  };
  const auto by_rows = [&](const Expr& part, const Expr& first) {
    const Expr size = row_count_of(part);
    // Of a view, the other rows need not be read.
    if (unchecked_rows(part)) return take_rows(part, kept(first, size));
    const auto compress = [&](const Expr& all) { return compress_rows(all, slice(flags, first, size)); };
    if (const auto early = rows_before_columns(part, compress)) return *early;
    return with_rows(part, where_true(part_of(part, kRows), slice(flags, first, size)));
  };
  const auto by_columns = [&](const Expr& source, const Expr& first) {
    return repeatable_columns(source, kept(first, column_count_of(source)));
  };
  return in_stored_layout(matrix, {by_rows, by_columns});
}

Expr take_columns(const Expr& matrix, const Expr& indices) {
  rows_of("take_columns", matrix);
  const Expr wanted = checked_selection("take_columns", "column", indices, column_count_of(matrix));
  const Expr index = make_index(wanted, "take_columns", "column");
  const ScalarKind kind = index_kind_for(indices);
  const auto by_rows = [&](const Expr& part, const Expr& /*first*/) {
    // A dictionary's entries are pairs too, in the order of its keys.
    const Expr chosen = tuple({chosen_columns(part, wanted, index, kind),
                               checked_width("take_columns", length(indices), kind),
                               part_of(part, kIsCanonical) & has_rising_columns(entries(index))});
    return with_chosen_columns(part, chosen, wanted);
  };
  const auto by_columns = [&](const Expr& source, const Expr& /*first*/) {
    return take_rows(source, validated(index, wanted));
  };
  return in_stored_layout(matrix, {.by_rows = by_rows, .by_columns = by_columns, .keeps_order = false});
}

void declare_matrix_selection(Operations& operations) {
  operations.add("slice_rows(matrix, begin, end)", "A view of those rows. `end` may lie past the last",
                 [](const Call& a) {
                   return slice_rows(a[0], as_index("slice_rows", "a bound", a[1]),
                                     as_index("slice_rows", "a bound", a[2]));
                 });
  operations.add("take_rows(matrix, indices)", "Those rows, which are in any order and may repeat",
                 take_rows);
  operations.add("compress_rows(matrix, mask)", "The rows at which `mask` is true", compress_rows);
  operations.add("slice_columns(matrix, begin, end)", "Those columns. `end` may lie past the last",
                 [](const Call& a) {
                   return slice_columns(a[0], as_index("slice_columns", "a bound", a[1]),
                                        as_index("slice_columns", "a bound", a[2]));
                 });
  operations.add("take_columns(matrix, indices)", "Those columns, which are distinct", take_columns);
}

}  // namespace spotweld::ir::ops
