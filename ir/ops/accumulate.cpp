#include "ir/ops/accumulate.h"

#include <utility>

#include "ir/ops/reindex.h"
#include "ir/ops/sequences.h"
#include "ir/value.h"

namespace spotweld::ir::ops {
namespace {

// Ids that are not yet computed are taken to be few enough. The matrix checks that for its columns.
ScalarKind position_kind(const Expr& ids) {
  const auto* data = ids.as<Input>();
  if (data == nullptr || data->value->promise() != nullptr) return ScalarKind::i32;
  const Value& listed = ids.type().is_dictionary() ? data->value->fields()[kEntries] : *data->value;
  return std::in_range<std::int32_t>(listed.vector().length()) ? ScalarKind::i32 : ScalarKind::i64;
}

Expr position(const std::string& axis, const Expr& index, const Expr& id, bool may_be_absent) {
  const Expr found = position_of(index, id);
  const Failure absent{ErrorCode::missing_key, "accumulate",
                       "entry {position} has " + axis +
                           " id {0}, which was not asked for\n"
                           "  hint: with missing = drop, such entries are left out"};
  return may_be_absent ? found : check(found >= 0, found, absent, {id});
}

Expr positions(const Axes& axes, const Expr& entries, bool drops_missing) {
  expect_entries("accumulate", entries);
  const Expr all = map(entries, [&](const Expr& entry) {
    const Expr row = position("row", axes.rows(), field(entry, 0), drops_missing);
    return tuple({row, position("column", axes.columns(), field(entry, 1), drops_missing), field(entry, 2)});
  });
  return drops_missing ? filter(all, [](const Expr& entry) { return (entry[0] | entry[1]) >= 0; }) : all;
}

}  // namespace

Axes::Axes(const Expr& row_ids, const Expr& column_ids)
    : rows_(make_index(row_ids, "accumulate", "row id")),
      columns_(make_index(column_ids, "accumulate", "column id")),
      row_kind_(position_kind(row_ids)),
      column_kind_(position_kind(column_ids)) {}

MatrixShape Axes::shape() const { return {length(entries(rows_)), length(entries(columns_)), column_kind_}; }

Expr Axes::locate(const Expr& entries, bool drops_missing) const {
  return map(positions(*this, entries, drops_missing), [&](const Expr& entry) {
    return tuple({cast(row_kind_, entry[0]), cast(column_kind_, entry[1]), entry[2]});
  });
}

Expr accumulate(const Axes& axes, const Expr& entries, bool drops_missing) {
  return scatter_csr(positions(axes, entries, drops_missing), axes.shape());
}

}  // namespace spotweld::ir::ops
