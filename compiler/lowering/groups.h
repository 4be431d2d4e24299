#pragma once

#include "compiler/machine.h"
#include "ir/core/expr.h"

namespace spotweld::compiler {

/// What a groupmerger makes of a vector of {key, value}: it numbers the keys, and partitions by number.
[[nodiscard]] ir::Expr group_pairs(const ir::Expr& pairs, Machine machine);

}  // namespace spotweld::compiler
