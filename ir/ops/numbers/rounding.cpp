// SQL's ROUND.

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <fmt/format.h>

#include "ir/core/logical_type.h"
#include "ir/ops/basic/arguments.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/numbers/decimals.h"
#include "ir/ops/numbers/floored.h"
#include "ir/ops/numbers/half.h"
#include "ir/ops/numbers/units.h"

namespace spotweld::ir::ops {
namespace {
namespace rounding {

// `excess` is how far the true magnitude lies above that of `x`. It tells a half from a number near one.
Expr whole_float(const Expr& x, RoundTo mode, const Expr& excess = literal(0.0)) {
  const Expr size = unary(UnaryOp::abs, x);
  const Expr below = unary(UnaryOp::floor, size);
  const Expr rest = size - below;
  const Expr is_half = rest == literal(0.5);
  const Expr is_above = rest > literal(0.5);
  const Expr half_below = below * literal(0.5);
  const Remainder remainder{x < 0, unary(UnaryOp::floor, half_below) != half_below, rest == 0,
                            is_above | (is_half & is_not(excess < 0)), is_above | (is_half & (excess > 0))};
  return copy_sign(below + cast(ScalarKind::f64, remainder.goes_away_from_zero(mode)), x);
}

Expr round_float(const Expr& given, const Expr& digits, std::optional<std::int64_t> known, RoundTo mode) {
  const ScalarKind kind = given.type().scalar();
  const Expr x = cast(ScalarKind::f64, given);
  if (known == 0) return cast(kind, whole_float(x, mode));
  const Expr power =
      known ? number_input(std::pow(10.0, static_cast<double>(std::abs(*known))))
            : binary(BinaryOp::pow, literal(10.0), cast(ScalarKind::f64, unary(UnaryOp::abs, digits)));
  WideArithmetic math;
  const Expr excess = math.exact_product(unary(UnaryOp::abs, x), power).low;
  const Expr finer = whole_float(x * power, mode, math.in(excess)) / power;
  const Expr steps = whole_float(x / power, mode);
  const Expr is_finite = unary(UnaryOp::abs, x) < literal(HUGE_VAL);
  const Expr with_fraction = if_else(unary(UnaryOp::abs, x * power) < literal(0x1p53), finer, x);
  const Expr without = if_else(is_finite, if_else(steps == 0, steps, steps * power), x);
  return cast(kind, !known       ? if_else(digits >= 0, with_fraction, without)
                    : *known > 0 ? with_fraction
                                 : without);
}

Expr round_exact(const Expr& x, const Expr& digits, std::optional<std::int64_t> known, RoundTo mode) {
  const DigitCounts own = digits_of(x.type());
  const Type type = x.type().is(LogicalKind::decimal)
                        ? Type::decimal(std::min(own.precision + 1, kMostDigits), own.scale)
                        : x.type();
  Attempt attempt;
  if (known && *known >= own.scale) return attempt.finish("round", rescale(attempt, x, type));
  const bool wide = is_stored_wide(x.type()) ||
                    (own.precision > kMostNarrowDigits && !(known && -*known <= kMostNarrowDigits));
  const int most = wide ? kMostDigits : kMostNarrowDigits;
  const bool is_plain = known && own.scale - *known <= most;
  std::vector<Int128> powers;
  for (int exponent = 0; exponent <= most; ++exponent) powers.push_back(power_of_ten(exponent));
  const Expr dropped = integer(own.scale) - digits;
  const Expr step = is_plain ? attempt.number(powers.at(own.scale - *known), wide)
                             : pick_number(attempt, powers, min(max(dropped, 0), most), wide);
  Expr units = units_of(attempt, x, wide);
  // Beside a step that no type holds, only the sign matters.
  if (!is_plain) {
    const Expr sign = one_if(is_not(attempt.is_zero(units))) - one_if(attempt.is_negative(units)) * 2;
    units = attempt.name(if_else(dropped > most, attempt.resized(attempt.name(sign), wide), units));
  }
  const Expr steps = divide_rounded(attempt, units, step, mode);
  const Expr result = attempt.multiply(steps, step);
  if (!is_plain) attempt.require((dropped <= most) | attempt.is_zero(steps));
  if (type.is(LogicalKind::decimal)) {
    const bool may_overflow = !is_plain || -*known > own.whole() || own.precision == kMostDigits;
    if (may_overflow) require_digits(attempt, result, type.logical().precision);
  } else {
    attempt.require(attempt.is_negative(result) == attempt.is_negative(steps));
  }
  return attempt.finish("round", labelled(attempt, result, type));
}

Expr round(const Call& a) {
  const Type& type = a[0].type().non_null();
  if (!is_exact(type) && !is_wide_float(type)) type_error("round", "does not take " + type.to_string());
  const Expr digits = a.optional(1).value_or(integer(0));
  expect_integer("round", "the digits", digits.type().non_null());
  const auto of_type = is_exact(type) ? round_exact : round_float;
  return propagate_nulls({a[0], digits}, [&](const Exprs& x) {
    return of_type(x[0], as_count(x[1]), constant_count(digits), a.option<RoundTo>("mode"));
  });
}

}  // namespace rounding
}  // namespace

void declare_rounding(Operations& operations) {
  operations.add(fmt::format("round(x, digits?, mode: {})", kRoundingModes),
                 "`x` rounded to so many digits after the point, by default 0. A decimal keeps its scale",
                 rounding::round);
}

}  // namespace spotweld::ir::ops
