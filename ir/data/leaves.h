#pragma once

// Values as the leaves of an expression.

#include "ir/core/expr.h"
#include "ir/data/value.h"

namespace spotweld::ir {

/// A flat value as literals.
Expr literals(const Value& value, const Type& type);
Expr input(Value value, Type type);
/// `values`, which is field `index` of structs of that type. If it is an input, profiles give it that name.
Expr as_column(const Expr& values, const Type& row, std::size_t index);

}  // namespace spotweld::ir
