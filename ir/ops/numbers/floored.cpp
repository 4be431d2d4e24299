#include "ir/ops/numbers/floored.h"

#include <fmt/format.h>

#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/nulls.h"

namespace spotweld::ir::ops {
namespace {

Expr on_numbers(std::string_view operation, const Expr& left, const Expr& right,
                const BinaryFunction& function) {
  const Type& type = left.type().non_null();
  if (type != right.type().non_null() || !type.is_scalar() || type == ScalarKind::boolean) {
    type_error(operation, fmt::format("takes two numbers of one type, not {} and {}", left.type().to_string(),
                                      right.type().to_string()));
  }
  return propagate_nulls({left, right}, [&](const Exprs& two) { return function(two[0], two[1]); });
}

Expr with_sign_of(const Expr& magnitude, const Expr& sign) {
  const ScalarKind kind = magnitude.type().scalar();
  const ScalarKind bits = kind == ScalarKind::f32 ? ScalarKind::u32 : ScalarKind::u64;
  const Expr top = constant(bits, 1) << (8 * size_of(kind) - 1);
  return bitcast(kind, bitcast(bits, unary(UnaryOp::abs, magnitude)) | (bitcast(bits, sign) & top));
}

/// A division that truncates, and whether it has thereby rounded up.
struct Truncated {
  Truncated(const Expr& x, const Expr& y)
      : is_integer(!is_float(x.type().scalar())),
        divisor(is_integer ? names("divisor", if_else(y == 0, constant(y.type(), 1), y)) : y),
        rest(names("rest", x % divisor)),
        is_above(names("is_above", (rest != 0) & ((rest < 0) != (y < 0)))) {}

  Names names;
  bool is_integer;
  Expr divisor;  ///< Never an integer zero.
  Expr rest;
  Expr is_above;
};

// Where the signs differ, the quotient of a dividend that is one nearer to zero is one too high. That needs
// no remainder.
Expr floor_of_quotient(const Expr& x, const Expr& y) {
  const ScalarKind kind = x.type().scalar();
  Names names;
  const Expr divisor = names("divisor", if_else(y == 0, constant(kind, 1), y));
  if (!is_signed(kind)) return names.in(if_else(y == 0, y, x / divisor));
  const Expr step = names("step", if_else(y < 0, constant(kind, -1), constant(kind, 1)));
  const Expr differs = names("differs", if_else(y < 0, x > 0, x < 0));
  return names.in(if_else(y == 0, y, if_else(differs, x + step, x) / divisor - cast(kind, differs)));
}

}  // namespace

Expr floor_divide(const Expr& dividend, const Expr& divisor) {
  return on_numbers("floordiv", dividend, divisor, [](const Expr& x, const Expr& y) {
    if (!is_float(x.type().scalar())) return floor_of_quotient(x, y);
    Truncated division(x, y);
    Names& names = division.names;
    const Expr excess = cast(x.type().scalar(), division.is_above);
    // This is whole, but for rounding.
    const Expr near = names("near", (x - division.rest) / y - excess);
    const Expr below = names("below", unary(UnaryOp::floor, near));
    const Expr whole = if_else(near - below > cast(x.type().scalar(), literal(0.5)), below + 1, below);
    return names.in(if_else(y == 0, x / y, if_else(near == 0, with_sign_of(near, x / y), whole)));
  });
}

Expr floor_modulo(const Expr& dividend, const Expr& divisor) {
  return on_numbers("floormod", dividend, divisor, [](const Expr& x, const Expr& y) {
    const Truncated division(x, y);
    const Expr rest = if_else(division.is_above, division.rest + y, division.rest);
    return division.names.in(division.is_integer ? rest : with_sign_of(rest, y));
  });
}

Expr integer_power(const Expr& base, const Expr& exponent) {
  expect_integer("intpow", "the base", base.type().non_null());
  return on_numbers("intpow", base, exponent, [](const Expr& x, const Expr& n) {
    const Expr count = check(
        n >= 0, n, {ErrorCode::invalid_value, "intpow", "an integer has the negative exponent {0}"}, {n});
    return iterate(tuple({constant(x.type(), 1), x, count}), [](const Expr& state) {
      const Expr product = if_else((state[2] & 1) != 0, state[0] * state[1], state[0]);
      return tuple({tuple({product, state[1] * state[1], state[2] >> 1}), state[2] > 1});
    })[0];
  });
}

Expr copy_sign(const Expr& magnitude, const Expr& sign) {
  return on_numbers("copysign", magnitude, sign, [](const Expr& x, const Expr& y) {
    if (!is_float(x.type().scalar())) type_error("copysign", "takes floats, not " + x.type().to_string());
    return with_sign_of(x, y);
  });
}

}  // namespace spotweld::ir::ops
