#pragma once

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Puts an atom, or a value that is read once, in the place where it is read.
///
///   let y = x + 1; y * 2  =>  (x + 1) * 2
///
/// Nothing moves into a branch or a loop. A loop keeps its name unless it is merged or given back whole,
/// and so does whatever would make an expression very deep.
[[nodiscard]] ir::Expr inline_lets(const ir::Expr& program);

}  // namespace spotweld::compiler
