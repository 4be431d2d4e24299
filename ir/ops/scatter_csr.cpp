#include "ir/ops/scatter_csr.h"

#include "ir/ops/sequences.h"

namespace spotweld::ir::ops {
namespace {

Expr checked_position(const std::string& axis, const Expr& position, const Expr& count) {
  const Failure outside{ErrorCode::out_of_range, "scatter_csr",
                        "entry {position} has " + axis +
                            " {0}, outside 0..{1}\n"
                            "  hint: reindex gives -1 for an absent id; filter those entries out first"};
  return check(is_within(position, count), position, outside, {position, count - 1});
}

}  // namespace

void expect_entries(std::string_view operation, const Expr& entries) {
  const Type& entry = element_type(operation, "the list of entries", entries);
  if (!entry.is_structure() || entry.fields().size() != 3 || !entry.fields()[2].is_scalar()) {
    type_error(operation, "an entry must be {row, column, number}, not " + entry.to_string());
  }
  expect_integer(operation, "an entry's row", entry.fields()[0]);
  expect_integer(operation, "an entry's column", entry.fields()[1]);
}

Expr scatter_csr(const Expr& entries, const MatrixShape& shape) {
  expect_entries("scatter_csr", entries);
  const Expr keyed = map(entries, [&](const Expr& entry) {
    const Expr row = checked_position("row", field(entry, 0), shape.rows);
    const Expr column = checked_position("column", field(entry, 1), shape.columns);
    return tuple({cast(ScalarKind::i64, row), tuple({cast(shape.index_kind, column), field(entry, 2)})});
  });
  const Failure too_wide{ErrorCode::out_of_range, "scatter_csr",
                         "{0} columns need 64-bit indices; persist the column ids first"};
  const Expr fits =
      shape.columns <= cast(ScalarKind::i64, literal(identity(BinaryOp::min, shape.index_kind)));
  const Expr rows = collect(keyed, partitioner(keyed.type().element().fields()[1], shape.rows));
  return tuple({rows, check(fits, shape.columns, too_wide, {shape.columns}), literal(false)});
}

}  // namespace spotweld::ir::ops
