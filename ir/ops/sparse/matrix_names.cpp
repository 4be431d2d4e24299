#include "ir/ops/sparse/matrix_names.h"

#include "ir/ops/basic/operation.h"
#include "ir/ops/relational/dictionaries.h"
#include "ir/ops/relational/reindex.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sparse/index_width.h"
#include "ir/ops/sparse/matrix.h"
#include "ir/ops/sparse/matrix_forms.h"
#include "ir/ops/sparse/matrix_layout.h"

namespace spotweld::ir::ops {
namespace {

Expr take_rows_by_name(const Expr& matrix, const Expr& names, const Expr& wanted) {
  const std::string operation = "take_rows_by_name";
  rows_of(operation, matrix);
  element_type(operation, "the list of names", names);
  const Expr all = one_for_each(operation, "row", names, row_count_of(matrix));
  return take_rows(matrix, positions_of_names(operation, "row", all, wanted));
}

// Moves each column to its one of `targets`, which rise, among so many as `wanted` has.
Expr spread_columns(const Expr& matrix, const Expr& targets, const Expr& wanted) {
  const ScalarKind kind = index_kind_for(wanted);
  const Expr count = checked_width("take_columns_by_name", length(wanted), kind);
  const Expr narrow = map(targets, [&](const Expr& target) { return cast(kind, target); });
  const auto moved = [&](const Expr& entry) {
    return tuple({lookup(narrow, cast(ScalarKind::i64, entry[0])), entry[1]});
  };
  const auto by_rows = [&](const Expr& part, const Expr& /*first*/) {
    const Expr rows = map(part_of(part, kRows), [&](const Expr& row) { return map(row, moved); });
    return tuple({rows, count, part_of(part, kIsCanonical)});
  };
  return in_stored_layout(matrix, {.by_rows = by_rows});
}

}  // namespace

Expr positions_of_names(const std::string& operation, const std::string& noun, const Expr& names,
                        const Expr& wanted, bool allows_absent) {
  const Type& name = element_type(operation, "the list of names", names);
  expect_key(operation, name);
  expect_id(operation, "name", element_type(operation, "the list of wanted names", wanted), name.non_null());
  // Each name's first position, and its last one negated.
  const Expr places = map_with_index(
      names, [](const Expr& i, const Expr& one) { return tuple({one, tuple({i, integer(0) - i})}); });
  const Expr index = collect(places, dictmerger(name, places.type().element().fields()[1], BinaryOp::min));
  const Failure absent{ErrorCode::missing_key, operation, "no " + noun + " is called {id}"};
  const Failure shared{ErrorCode::invalid_value, operation, noun + "s {0} and {1} are both called {id}"};
  return map(wanted, [&](const Expr& one) {
    const Expr entry = position_of(index, one);
    const Expr ends = if_else(entry >= 0, lookup(entries(index), entry)[1], tuple({integer(-1), integer(1)}));
    const Expr last = integer(0) - ends[1];
    const Expr position = check_id(ends[0] == last, ends[0], shared, one, {ends[0], last});
    return allows_absent ? position : check_id(entry >= 0, position, absent, one);
  });
}

Expr take_columns_by_name(const Expr& matrix, const Expr& names, const Expr& wanted, bool allows_absent) {
  const std::string operation = "take_columns_by_name";
  rows_of(operation, matrix);
  element_type(operation, "the list of names", names);
  const Expr all = one_for_each(operation, "column", names, column_count_of(matrix));
  const Expr positions = validated(make_index(wanted, operation, "name"),
                                   positions_of_names(operation, "column", all, wanted, allows_absent));
  if (!allows_absent) return take_columns(matrix, positions);
  const Expr numbered =
      map_with_index(positions, [](const Expr& i, const Expr& from) { return tuple({from, i}); });
  const Expr present = filter(numbered, [](const Expr& move) { return move[0] >= 0; });
  const Expr taken = take_columns(matrix, map(present, [](const Expr& move) { return move[0]; }));
  return spread_columns(taken, map(present, [](const Expr& move) { return move[1]; }), wanted);
}

void declare_matrix_names(Operations& operations) {
  operations.add("take_rows_by_name(matrix, names, wanted)", "The rows that have those of the `names`",
                 take_rows_by_name);
  operations.add(
      "take_columns_by_name(matrix, names, wanted, missing: error|zero)",
      "The same for columns, which are distinct. With `zero`, an absent one is empty",
      [](const Call& a) { return take_columns_by_name(a[0], a[1], a[2], a.chooses("missing", "zero")); });
}

}  // namespace spotweld::ir::ops
