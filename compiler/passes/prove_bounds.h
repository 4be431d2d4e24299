#pragma once

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Marks the lookups whose index is sure to be inside their vector, so that kernels do not check them.
///
///   if(i >= 0L && i < len(v), lookup(v, i), x)  =>  if(..., @(in_bounds: true) lookup(v, i), x)
///
/// A proof holds only where its lookup stands: inside those branches and loops, and after those checks. So no
/// pass may run after this one. A marked lookup keeps `may_fail`, so no later stage speculates it.
[[nodiscard]] ir::Expr prove_bounds(const ir::Expr& program);

}  // namespace spotweld::compiler
