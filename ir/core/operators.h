#pragma once

// The scalar operators: their spelling, the kinds that they take, and their meaning.

#include <cstdint>
#include <optional>
#include <string_view>

#include "ir/core/scalar.h"

namespace spotweld::ir {

// clang-format off
enum class UnaryOp : std::uint8_t {
  negate, invert, abs, floor, ceil, sqrt,
  exp, expm1, log, log1p, log2, log10, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, erf,
};

enum class BinaryOp : std::uint8_t {
  add, subtract, multiply, divide, remainder, bit_and, bit_or, bit_xor, shift_left, shift_right,
  equal, not_equal, less, less_equal, greater, greater_equal, min, max, pow,
};
// clang-format on

/// A symbol such as "+", or a function's name such as "log".
std::string_view name_of(UnaryOp op);
std::string_view name_of(BinaryOp op);
std::optional<UnaryOp> find_unary(std::string_view name);
std::optional<BinaryOp> find_binary(std::string_view name);

bool accepts(UnaryOp op, ScalarKind kind);
bool accepts(BinaryOp op, ScalarKind kind);

constexpr bool is_comparison(BinaryOp op) { return op >= BinaryOp::equal && op <= BinaryOp::greater_equal; }
/// The comparison that gives the same with its operands swapped.
constexpr BinaryOp mirrored(BinaryOp op) {
  using enum BinaryOp;
  return op == less            ? greater
         : op == greater       ? less
         : op == less_equal    ? greater_equal
         : op == greater_equal ? less_equal
                               : op;
}
constexpr bool is_division(BinaryOp op) { return op == BinaryOp::divide || op == BinaryOp::remainder; }

/// Whether a maths library computes the operator. Libraries differ in the last place, so these never fold.
constexpr bool is_transcendental(UnaryOp op) { return op >= UnaryOp::exp; }
constexpr bool is_transcendental(BinaryOp op) { return op == BinaryOp::pow; }

/// Whether builders can combine values with `op`.
constexpr bool is_combiner(BinaryOp op) {
  return op == BinaryOp::add || op == BinaryOp::multiply || op == BinaryOp::min || op == BinaryOp::max;
}

/// The value from which a builder that combines with `op` starts.
Scalar identity(BinaryOp op, ScalarKind kind);

Scalar apply(UnaryOp op, Scalar operand);
/// An integer divisor must not be zero.
Scalar apply(BinaryOp op, Scalar left, Scalar right);
/// What `apply` gives, unless it fails or must be left to run time.
std::optional<Scalar> fold(UnaryOp op, Scalar operand);
std::optional<Scalar> fold(BinaryOp op, Scalar left, Scalar right);

/// Integers wrap. Floats saturate to integers, and NaN gives 0. Anything but zero is true.
Scalar convert(Scalar value, ScalarKind kind);

}  // namespace spotweld::ir
