#include "ir/ops/basic/indices.h"

#include <limits>

#include "ir/ops/basic/loops.h"

namespace spotweld::ir::ops {

Expr saturated_i64(const Expr& x) {
  return cast(ScalarKind::i64,
              x.type() == ScalarKind::u64 ? min(x, std::numeric_limits<std::int64_t>::max()) : x);
}

Expr as_index(std::string_view operation, std::string_view role, const Expr& number) {
  expect_integer(operation, role, number.type());
  return saturated_i64(number);
}

}  // namespace spotweld::ir::ops
