#pragma once

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// Adds the i64 positions from `begin` up to `end` to `covered`, and gives that builder. If there are any,
/// they must lie inside the mask. The cost does not depend on how many there are.
Expr cover(const Expr& covered, const Expr& begin, const Expr& end);

/// `count` bools, true at the positions below `limit` that no range covers. `fill` takes a builder through
/// calls of `cover`, whose ranges may overlap and come in any order.
Expr uncovered(const Expr& count, const Expr& limit, const UnaryFunction& fill);

}  // namespace spotweld::ir::ops
