#pragma once

// What the functions of numbers in elementary.cpp and special.cpp are written with.

#include <cstdint>
#include <string_view>

#include "ir/core/build.h"

namespace spotweld::ir::ops::formulas {

enum class Domain : std::uint8_t { floats, integers, numbers, scalars };

/// It may read its operands many times. One that takes a single operand is given that twice.
using Formula = Expr (*)(const Expr& x, const Expr& y);

/// `formula` of operands of one type in `domain`. A null gives null.
Expr on_scalars(std::string_view operation, Domain domain, const Exprs& operands, Formula formula);

/// `number` in the type of `x`.
Expr like(const Expr& x, double number);
Expr infinity(const Expr& x);
/// From here up, floats have no fraction.
Expr whole(const Expr& x);
Expr magnitude(const Expr& x);

}  // namespace spotweld::ir::ops::formulas
