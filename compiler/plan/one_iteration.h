#pragma once

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// An `iterate` that carries builders, as a `for` over `once`, a range of one. Only a loop can hand builders
/// to a kernel, and without one the host would launch a kernel for each merge.
ir::Expr as_one_iteration(const ir::Iterate& loop, const ir::Expr& once);

}  // namespace spotweld::compiler
