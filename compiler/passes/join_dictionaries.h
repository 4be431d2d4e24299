#pragma once

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Makes one dictionary of those that a loop fills under the same keys, so that each key is sought once.
///
///   {merge(b.$0, {k, x}), merge(b.$1, {k, y})}  =>  merge(b, {k, {x, y}})
ir::Expr join_dictionaries(const ir::Expr& program);

}  // namespace spotweld::compiler
