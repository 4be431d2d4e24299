#pragma once

// Values as the leaves of an expression.

#include "ir/core/expr.h"
#include "ir/data/value.h"

namespace spotweld::ir {

/// A flat value as literals.
Expr literals(const Value& value, const Type& type);
Expr input(Value value, Type type);

}  // namespace spotweld::ir
