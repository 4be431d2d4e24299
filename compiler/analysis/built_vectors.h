#pragma once

// Vectors that a value builds for itself, and that can therefore be built wherever the value is to go.

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Whether `value` is the result of a new appender, or ends in one through names, branches and structs.
bool builds_vector(const ir::Expr& value);

/// The builder of such a result, with `start` in place of its new appender.
ir::Expr continued_from(const ir::Expr& builder, const ir::Expr& start);

}  // namespace spotweld::compiler
