#pragma once

#include "ir/ops/scalar/ordering.h"

namespace spotweld::ir::ops {

/// As in SQL, NaN is greater than every number, and so comes first when descending.
struct SortKey {
  Expr value;
  Direction direction = Direction::ascending;
  bool nulls_first = false;
};

}  // namespace spotweld::ir::ops
