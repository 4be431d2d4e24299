#pragma once

// Making and taking apart nullable values. Each function also takes a value that cannot be null.

#include <functional>
#include <string_view>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

using NaryFunction = std::function<Expr(const Exprs&)>;

/// Zero, false, null, or an empty vector, string or dictionary; a struct of those.
Expr zero_of(const Type& type);
/// The null of `type?`.
Expr null_of(const Type& type);
Expr to_nullable(const Expr& value);
/// `value` if `condition`, a bool or a bool?, is true, and otherwise null. Both are evaluated.
Expr valid_when(const Expr& value, const Expr& condition);

Expr is_valid(const Expr& value);
Expr is_null(const Expr& value);
/// What is stored in `value`. Under a null it is arbitrary, and must neither show nor cause a failure.
Expr payload(const Expr& value);
/// A bool or a bool? as a bool, with null as false. Any other type is an error of `operation`.
Expr is_true(std::string_view operation, const Expr& condition);

/// The payload. A null is an error.
Expr value_or_error(const Expr& value);
/// The payloads of the elements that are not null.
Expr drop_nulls(const Expr& vector);

/// What `function` makes of the operands' payloads, which it may read many times, or null if any operand is
/// null. Code that can fail or loop does not run on nulls. With no nullable operand, nothing is added.
Expr propagate_nulls(const Exprs& operands, const NaryFunction& function);

}  // namespace spotweld::ir::ops
