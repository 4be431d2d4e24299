#include "ir/ops/sparse/scatter_csr.h"

#include <algorithm>
#include <string>

#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sparse/index_width.h"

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

}  // namespace spotweld::ir::ops
