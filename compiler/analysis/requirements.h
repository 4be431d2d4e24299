#pragma once

// What the language's constructs require of their operands, written once as IR for both the plan and the
// kernels. Each reads its arguments several times, so give it atoms, or ranges of atoms.

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// The length of one input of a loop.
ir::Expr input_length(const ir::Expr& input);

/// The length of all the `inputs`. It fails if they differ.
ir::Expr common_length(const ir::Exprs& inputs);

/// The first of some `lengths`. It fails as a zip does if they differ.
ir::Expr common_value(const ir::Exprs& lengths);

/// Gives `{}`, or fails if `segments(offsets, values)` would.
ir::Expr check_offsets(const ir::Expr& offsets, const ir::Expr& values);

}  // namespace spotweld::compiler
