#pragma once

// Integer arithmetic that does not wrap. A null operand gives null.

#include "ir/core/build.h"
#include "ir/ops/numbers/on_overflow.h"

namespace spotweld::ir::ops {

/// `op` is add, subtract, multiply, divide or pow.
Expr checked_binary(BinaryOp op, const Expr& left, const Expr& right, OnOverflow on_overflow);
Expr checked_negate(const Expr& operand, OnOverflow on_overflow);
Expr checked_abs(const Expr& operand, OnOverflow on_overflow);

/// From any scalar to any number. A float loses its fraction first, and NaN fits no integer. Rounding to a
/// float overflows only if it makes an infinity of a finite value.
Expr checked_cast(ScalarKind kind, const Expr& operand, OnOverflow on_overflow);

/// Only the whole sum must fit, so the order does not matter. Like `+` in a builder, it skips nulls, and
/// gives null for a vector of nullable integers that has nothing else.
Expr checked_sum(const Expr& vector, OnOverflow on_overflow);

}  // namespace spotweld::ir::ops
