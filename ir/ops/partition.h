#pragma once

#include "ir/build.h"

namespace spotweld::ir::ops {

/// `count` groups, each in arrival order. `keyed` makes {group, flat value} of each index and element.
Expr partition(const Expr& vector, const BinaryFunction& keyed, const Expr& count);

}  // namespace spotweld::ir::ops
