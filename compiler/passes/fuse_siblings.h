#pragma once

#include "compiler/analysis/remarks.h"
#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Makes one loop of independent loops that share an input, or run over equal ranges. A loop waits for a
/// later one if that saves a pass over its input.
///
///   let a = result(for(xs, A, f)); let b = result(for(xs, B, g));
///   =>  let both = result(for(xs, {A, B}, f and g)); let a = both.$0; let b = both.$1;
[[nodiscard]] ir::Expr fuse_siblings(const ir::Expr& program, Remarks& remarks);

}  // namespace spotweld::compiler
