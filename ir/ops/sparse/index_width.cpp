#include "ir/ops/sparse/index_width.h"

#include <limits>
#include <utility>

#include "ir/analysis/lengths.h"

namespace spotweld::ir::ops {

ScalarKind index_kind_for(std::int64_t count) {
  return std::in_range<std::int32_t>(count) ? ScalarKind::i32 : ScalarKind::i64;
}

ScalarKind index_kind_for(const Expr& vector) {
  return index_kind_for(size_bound(vector, std::numeric_limits<std::int32_t>::max()).value_or(0));
}

Expr checked_width(const std::string& operation, const Expr& count, ScalarKind kind) {
  const Failure too_wide{ErrorCode::out_of_range, operation,
                         "{0} columns need 64-bit indices\n"
                         "  hint: persist what gives their number, so that it is known beforehand"};
  return check(count <= cast(ScalarKind::i64, literal(identity(BinaryOp::min, kind))), count, too_wide,
               {count});
}

Expr checked_area(const std::string& operation, const Expr& rows, const Expr& columns) {
  constexpr std::int64_t kMostCells = std::int64_t{1} << 60;
  const Failure impossible{ErrorCode::invalid_value, operation, "no array has the shape ({0}, {1})"};
  return check((min(rows, columns) >= 0) & (rows <= integer(kMostCells) / max(columns, 1)), rows * columns,
               impossible, {rows, columns});
}

}  // namespace spotweld::ir::ops
