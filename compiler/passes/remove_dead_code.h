#pragma once

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Drops the bindings that nothing reads, unless they hold a `check`.
///
///   let a = f(x); x  =>  x
[[nodiscard]] ir::Expr remove_dead_code(const ir::Expr& program);

}  // namespace spotweld::compiler
