#pragma once

// Joining matrices (see matrix.h). Their values are promoted to one type.

#include "ir/core/build.h"
#include "ir/ops/sparse/matrix_layout.h"

namespace spotweld::ir::ops {

/// One below another. `stacked_parts` gives them back.
Expr vstack(const Exprs& matrices);
/// Side by side.
Expr hstack(const Exprs& matrices);

}  // namespace spotweld::ir::ops
