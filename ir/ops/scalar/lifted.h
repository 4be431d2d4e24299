#pragma once

// The language's operators, on every type that has them. On plain scalars each is one node.
//
// Nullable operands mix with plain ones, and give null if any is null, except that `&&`, `||`, and `&` and
// `|` on truth values follow SQL's three-valued logic. Simd values go lane by lane. Comparisons, `min` and
// `max` take vectors, strings and structs, in the order of ordering.h: inside those, nulls and NaNs are
// values. Logical types have the rules in logical_operators.h.

#include "ir/core/build.h"

namespace spotweld::ir::ops {

Expr lifted_unary(UnaryOp op, const Expr& operand);
Expr lifted_binary(BinaryOp op, const Expr& left, const Expr& right);
Expr lifted_cast(ScalarKind kind, const Expr& operand);
Expr lifted_floor_divide(const Expr& dividend, const Expr& divisor);
Expr lifted_floor_modulo(const Expr& dividend, const Expr& divisor);

/// `right` is evaluated only if `left` leaves the result open, as a null does. Simd values evaluate both.
Expr lifted_and(const Expr& left, const Expr& right);
Expr lifted_or(const Expr& left, const Expr& right);

/// Evaluates one side. A null condition is false, and the sides are coerced to their common type.
Expr lifted_if(const Expr& condition, const Expr& on_true, const Expr& on_false);
/// The same, but evaluates both. A simd condition chooses lane by lane.
Expr lifted_select(const Expr& condition, const Expr& on_true, const Expr& on_false);

/// SQL's NULLIF: null if `value == other`, and otherwise `value`.
Expr null_if(const Expr& value, const Expr& other);

}  // namespace spotweld::ir::ops
