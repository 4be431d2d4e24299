#pragma once

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Names every value, folds constants, and takes apart what was just put together.
///
///   {a + 0, b}.$0 * (2 + 3)  =>  let t = {a, b}; let t1 = a * 5; t1
///
/// Operands are then atoms, but for builders and ranges, which stay in place. The other passes are right
/// on any program, and find the most in this form.
[[nodiscard]] ir::Expr simplify(const ir::Expr& program);

}  // namespace spotweld::compiler
