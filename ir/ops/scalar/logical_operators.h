// The language's operators, where an operand is logical. None here is nullable.
#pragma once

#include "ir/core/build.h"
#include "ir/ops/scalar/checked.h"

namespace spotweld::ir::ops {

Expr logical_unary(UnaryOp op, const Expr& operand);
Expr logical_binary(BinaryOp op, const Expr& left, const Expr& right);

/// The same for add, subtract and multiply, where what overflows may be null, and an i128 does not wrap.
Expr checked_logical_binary(BinaryOp op, const Expr& left, const Expr& right, OnOverflow on_overflow);

/// The quotient rounded down, or else what is left.
Expr logical_floor_divide(const Expr& left, const Expr& right, bool gives_remainder);

/// A scalar, or a struct of them, that is in the same order as the logical `value`.
Expr order_key(const Expr& value);

}  // namespace spotweld::ir::ops
