#pragma once

// Working out window functions.

#include "ir/ops/relational/query/pipeline.h"
#include "ir/ops/relational/query/window.h"

namespace spotweld::ir::ops {

/// Throws if the function does not take its arguments or its frame.
Type type_of(const WindowFunction& function);
/// All the expressions that it reads.
Exprs operands_of(const Window& window);

/// Defines `results`, which stand for the window's functions, in `rows`. Those are indexable.
void add_window_columns(Pipeline& rows, const Window& window, const Exprs& results, double expected_rows,
                        Names& names);

}  // namespace spotweld::ir::ops
