// Exact numbers: decimals, and the integers that mix with them. Result types are DuckDB's. No operand here is
// nullable.
#pragma once

#include "ir/ops/numbers/units.h"

namespace spotweld::ir::ops {

/// Whether `type` is a decimal, or an integer of any width.
bool is_exact(const Type& type);

/// The least decimal that holds both, or else one of 38 digits. For integers beside an i128 it is i128.
Type common_exact_type(const Type& left, const Type& right);

/// An atom that is exact or a bool, as another exact type.
Expr rescale(Attempt& attempt, const Expr& x, const Type& type, RoundTo mode = RoundTo::nearest);
/// An f64 atom, as a decimal or an i128. Halves round away from zero.
Expr exact_from_float(Attempt& attempt, const Expr& x, const Type& type);
/// The nearest f64.
Expr exact_to_float(const Expr& x);

Expr compare_exact(BinaryOp op, const Expr& left, const Expr& right);

/// `op` is add, subtract, multiply, divide or remainder. Decimals divide as f64s, and otherwise widen or
/// overflow. Beside an integer, an i128 gives an i128, which wraps.
Expr exact_arithmetic(BinaryOp op, const Expr& left, const Expr& right);

/// The same for add, subtract and multiply, where an i128 overflows too.
Expr checked_exact_arithmetic(BinaryOp op, const Expr& left, const Expr& right, OnOverflow on_overflow);

/// `op` is bit_and, bit_or or bit_xor, of whole numbers in two's complement.
Expr exact_bitwise(BinaryOp op, const Expr& left, const Expr& right);

/// `op` is negate, abs, floor or ceil.
Expr exact_unary(UnaryOp op, const Expr& operand);

/// The quotient rounded down, and what is left, which has the divisor's sign.
Expr exact_floor_divide(const Expr& left, const Expr& right);
Expr exact_floor_modulo(const Expr& left, const Expr& right);

}  // namespace spotweld::ir::ops
