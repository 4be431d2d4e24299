// Functions of numbers beyond the language's operators, with NumPy's results. A null gives null.

#include <numbers>

#include <fmt/format.h>

#include "ir/core/logical_type.h"
#include "ir/data/leaves.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/numbers/floored.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/scalar/formulas.h"
#include "ir/ops/scalar/lifted.h"
#include "ir/ops/scalar/literals.h"
#include "ir/ops/scalar/notation.h"

namespace spotweld::ir::ops {

namespace {
namespace elementary {

using namespace formulas;  // NOLINT(google-build-using-namespace)

bool holds_floats(const Expr& x) { return is_float(x.type().scalar()); }

Expr sign(const Expr& x, const Expr& /*y*/) {
  const ScalarKind kind = x.type().scalar();
  return if_else(is_nan(x), x, cast(kind, x > 0) - cast(kind, x < 0));
}

Expr sign_bit(const Expr& x, const Expr& /*y*/) { return copy_sign(like(x, 1), x) < 0; }

Expr truncated(const Expr& x, const Expr& /*y*/) {
  return holds_floats(x) ? copy_sign(unary(UnaryOp::floor, magnitude(x)), x) : x;
}

// Adding `whole` rounds to even.
Expr nearest(const Expr& x, const Expr& /*y*/) {
  return if_else(magnitude(x) < whole(x), copy_sign(magnitude(x) + whole(x) - whole(x), x), x);
}

template <BinaryOp kOp>
Expr skipping_nan(const Expr& x, const Expr& y) {
  return if_else(is_nan(x), y, if_else(is_nan(y), x, binary(kOp, x, y)));
}

Expr remainder(const Expr& x, const Expr& y) {
  return x % (holds_floats(x) ? y : if_else(y == 0, like(y, 1), y));
}

Expr is_short_shift(const Expr& count) {
  return cast(ScalarKind::u64, count) < 8 * size_of(count.type().scalar());
}

Expr left_shift(const Expr& x, const Expr& count) {
  return if_else(is_short_shift(count), x << count, like(x, 0));
}

Expr right_shift(const Expr& x, const Expr& count) {
  return if_else(is_short_shift(count), x >> count, x >> (8 * size_of(x.type().scalar()) - 1) >> 1);
}

Expr right_shift_unsigned(const Expr& x, const Expr& count) {
  const std::int64_t unused = 64 - 8 * size_of(x.type().scalar());
  const Expr bits = cast(ScalarKind::u64, x) << unused >> unused;
  return if_else(is_short_shift(count), cast(x.type().scalar(), bits >> cast(ScalarKind::u64, count)),
                 like(x, 0));
}

Expr hypotenuse(const Expr& x, const Expr& y) {
  Names names;
  const Expr far = names("far", max(magnitude(x), magnitude(y)));
  const Expr ratio = names("ratio", min(magnitude(x), magnitude(y)) / far);
  const Expr finite = if_else(far == 0, far, far * unary(UnaryOp::sqrt, like(x, 1) + ratio * ratio));
  return names.in(
      if_else(logical_or(magnitude(x) == infinity(x), magnitude(y) == infinity(x)), infinity(x), finite));
}

Expr angle(const Expr& y, const Expr& x) {
  const Expr slope = if_else(magnitude(y) == magnitude(x), cast(x.type().scalar(), y != 0), magnitude(y / x));
  return let("angle", unary(UnaryOp::atan, slope), [&](const Expr& acute) {
    return copy_sign(if_else(sign_bit(x, x), like(x, std::numbers::pi) - acute, acute), y);
  });
}

Expr inverse_sinh(const Expr& x, const Expr& /*y*/) {
  return let("size", magnitude(x), [&](const Expr& m) {
    const Expr near =
        unary(UnaryOp::log1p, m + m * m / (like(x, 1) + unary(UnaryOp::sqrt, like(x, 1) + m * m)));
    return copy_sign(if_else(m > whole(x), unary(UnaryOp::log, m) + like(x, std::numbers::ln2), near), x);
  });
}

Expr inverse_tanh(const Expr& x, const Expr& /*y*/) {
  return copy_sign(unary(UnaryOp::log1p, like(x, 2) * magnitude(x) / (like(x, 1) - magnitude(x))) / 2, x);
}

Expr log_add_exp(const Expr& x, const Expr& y) {
  const Expr ratio = unary(UnaryOp::exp, unary(UnaryOp::negate, magnitude(x - y)));
  return if_else(x == y, x + like(x, std::numbers::ln2), max(x, y) + unary(UnaryOp::log1p, ratio));
}

// A logical value compared with what 0 means beside it.
Expr compared_with_zero(BinaryOp op, const Expr& x) {
  const Constant zero{Scalar::of(std::int32_t{0}), ScalarKind::i32};
  const Constant meant = adopt(zero, x.type(), Role::peer).value_or(zero);
  return lifted_binary(op, x, literals(meant.value, meant.type));
}

Expr logical_sign(const Expr& x) {
  return cast(ScalarKind::i64, compared_with_zero(BinaryOp::greater, x)) -
         cast(ScalarKind::i64, compared_with_zero(BinaryOp::less, x));
}

Expr logical_truncated(const Expr& x) {
  return lifted_if(compared_with_zero(BinaryOp::less, x), lifted_unary(UnaryOp::ceil, x),
                   lifted_unary(UnaryOp::floor, x));
}

Expr decimal_constant(const std::string& text) {
  const Type type = decimal_type_of(text).value();
  return literals(parse_value(text, type), type);
}

Expr round_decimal(const Call& a) {
  const Type& type = a[0].type().non_null();
  if (!type.is(LogicalKind::decimal)) type_error("round_decimal", "takes a decimal, not " + type.to_string());
  const int precision = type.logical().precision;
  const int scale = type.logical().scale;
  const std::int64_t digits = a.option("digits");
  if (digits >= 0)
    return convert(a[0], Type::decimal(precision, static_cast<int>(std::min<std::int64_t>(digits, scale))));
  if (digits <= -kMostDigits)
    throw Error(ErrorCode::invalid_value, "round_decimal",
                fmt::format("digits is {}, below {}", digits, 1 - kMostDigits));
  const Expr step = decimal_constant(fmt::format("1e{}", -digits));
  const Expr half = decimal_constant(fmt::format("5e{}", -digits - 1));
  return propagate_nulls(a.values, [&](const Exprs& one) {
    const Expr steps =
        lifted_floor_divide(lifted_binary(BinaryOp::add, lifted_unary(UnaryOp::abs, one[0]), half), step);
    const Expr size = lifted_binary(BinaryOp::multiply, convert(steps, Type::decimal(kMostDigits, 0)), step);
    const Expr rounded =
        lifted_if(compared_with_zero(BinaryOp::less, one[0]), lifted_unary(UnaryOp::negate, size), size);
    return convert(rounded,
                   Type::decimal(std::min(std::max(precision, precision - scale + 1), kMostDigits), 0));
  });
}

void declare_formulas(Operations& operations) {
  using enum Domain;
  const auto add = [&](std::string_view signature, std::string_view summary, Domain domain, Formula formula,
                       Expr (*of_logical)(const Expr&) = nullptr) {
    const std::string_view name = signature.substr(0, signature.find('('));
    operations.add_tree(signature, summary, [=](const Call& a) {
      if (of_logical == nullptr || !a[0].type().non_null().is_logical())
        return on_scalars(name, domain, a.values, formula);
      return propagate_nulls(a.values, [&](const Exprs& one) { return of_logical(one[0]); });
    });
  };
  using In = const Expr&;
  add("fmod(x, y)", "`x % y`, but an integer `y` of 0 gives 0", numbers, remainder);
  add("sign(x)", "-1, 0, 1 or NaN. That of a decimal or a duration is an `i64`", numbers, sign, logical_sign);
  add("signbit(x)", "Whether a float's sign bit is set", floats, sign_bit);
  add("trunc(x)", "A number or a decimal, rounded toward zero", numbers, truncated, logical_truncated);
  add("rint(x)", "The nearest whole float. Halves go to the even one", floats, nearest);
  add("fmin(x, y)", "The lesser, or the one that is not NaN", numbers, skipping_nan<BinaryOp::min>);
  add("fmax(x, y)", "The greater, or the one that is not NaN", numbers, skipping_nan<BinaryOp::max>);
  add("isnan(x)", "Whether a scalar is NaN", scalars, [](In x, In) { return is_nan(x); });
  add("isinf(x)", "Whether a scalar is infinite", scalars,
      [](In x, In) { return holds_floats(x) ? magnitude(x) == infinity(x) : literal(false); });
  add("isfinite(x)", "Whether a scalar is neither", scalars,
      [](In x, In) { return holds_floats(x) ? magnitude(x) < infinity(x) : literal(true); });
  add("left_shift(x, count)", "`x << count`, but a count outside the width gives 0", integers, left_shift);
  add("right_shift(x, count)",
      "`x >> count`, but a count outside the width gives 0, or -1 for a negative `x`", integers, right_shift);
  add("right_shift_unsigned(x, count)", "The same, but zeros come in from the left", integers,
      right_shift_unsigned);
  add("logb(x, base)", "The logarithm of a float to that base", floats,
      [](In x, In base) { return unary(UnaryOp::log10, x) / unary(UnaryOp::log10, base); });
  add("radians(x)", "Degrees as radians", floats,
      [](In x, In) { return x * like(x, std::numbers::pi / 180); });
  add("degrees(x)", "Radians as degrees", floats,
      [](In x, In) { return x * like(x, 180 / std::numbers::pi); });
  add("hypot(x, y)", "`sqrt(x * x + y * y)`, with no overflow on the way", floats, hypotenuse);
  add("atan2(y, x)", "The angle of the point `(x, y)`, from -pi to pi", floats, angle);
  add("asinh(x)", "The inverse hyperbolic sine", floats, inverse_sinh);
  add("atanh(x)", "The inverse hyperbolic tangent", floats, inverse_tanh);
  add("logaddexp(x, y)", "`log(exp(x) + exp(y))`, with no overflow on the way", floats, log_add_exp);
  operations.add(
      "round_decimal(x, digits: i64 = 0)",
      "A decimal with so many digits after its point, which may be negative. Halves go away from zero",
      round_decimal);
}

}  // namespace elementary
}  // namespace

void declare_elementary(Operations& operations) {
  const auto add_binary = [&](std::string_view signature, std::string_view summary, const Build& build,
                              Role role = Role::peer) {
    operations.add_tree(signature, summary, build).literal_role = role;
  };
  add_binary("floordiv(x, y)", "The quotient rounded down. An integer `y` of 0 gives 0", lifted_floor_divide,
             Role::operand);
  add_binary("floormod(x, y)",
             "What `floordiv` leaves, which has the sign of `y`. An integer `y` of 0 gives 0",
             lifted_floor_modulo, Role::operand);
  add_binary("intpow(x, n)", "An integer's power, which wraps. A negative `n` is an error", integer_power);
  add_binary("copysign(x, y)", "The magnitude of the float `x`, with the sign bit of `y`", copy_sign);
  elementary::declare_formulas(operations);
}

}  // namespace spotweld::ir::ops
