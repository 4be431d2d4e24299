#pragma once

// Division and powers as NumPy has them. The operands are numbers of one type, and a null gives null.

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// The quotient rounded down, and what is left, which has the divisor's sign. An integer divisor of zero
/// gives zero for both.
Expr floor_divide(const Expr& dividend, const Expr& divisor);
Expr floor_modulo(const Expr& dividend, const Expr& divisor);

/// Of integers, wrapping. A negative exponent is an error.
Expr integer_power(const Expr& base, const Expr& exponent);

/// The magnitude of one float, with the sign bit of another.
Expr copy_sign(const Expr& magnitude, const Expr& sign);

}  // namespace spotweld::ir::ops
