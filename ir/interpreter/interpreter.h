#pragma once

#include <span>

#include "ir/core/expr.h"
#include "ir/data/value.h"

namespace spotweld::ir {

/// The values of variables.
using Environment = ExprMap<Value>;

/// Evaluates `expr`, plainly and slowly. This defines what a program means. The result may be a view of
/// what `environment` holds, which gains the variables that `expr` binds.
Value interpret(const Expr& expr, Environment& environment);

/// Runs a verified program. The result shares no memory with borrowed arguments.
Value interpret(const Lambda& program, std::span<const Value> arguments);

}  // namespace spotweld::ir
