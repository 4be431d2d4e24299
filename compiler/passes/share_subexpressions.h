#pragma once

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Computes a named value once where an equal one is in scope.
///
///   let a = f(x); let b = f(x); a + b  =>  let a = f(x); a + a
[[nodiscard]] ir::Expr share_subexpressions(const ir::Expr& program);

}  // namespace spotweld::compiler
