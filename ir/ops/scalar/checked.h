#pragma once

// Integer arithmetic that does not wrap. A null operand gives null.

#include <cstdint>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// What becomes of a result that its type cannot hold.
enum class OnOverflow : std::uint8_t {
  fail,  ///< An `overflow` error that names the operands. A zero divisor is the usual error.
  null,  ///< Null, as for a zero divisor.
};

/// `op` is add, subtract, multiply or divide.
Expr checked_binary(BinaryOp op, const Expr& left, const Expr& right, OnOverflow on_overflow);
Expr checked_negate(const Expr& operand, OnOverflow on_overflow);

/// From any scalar to any number. A float loses its fraction first, and NaN fits no integer. Rounding to a
/// float overflows only if it makes an infinity of a finite value.
Expr checked_cast(ScalarKind kind, const Expr& operand, OnOverflow on_overflow);

/// Only the whole sum must fit, so the order does not matter. Like `+` in a builder, it skips nulls, and
/// gives null for a vector of nullable integers that has nothing else.
Expr checked_sum(const Expr& vector, OnOverflow on_overflow);

}  // namespace spotweld::ir::ops
