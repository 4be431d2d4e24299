// Arithmetic on decimals whose result has the type that the caller names, as a query's plan does.

#include <algorithm>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "ir/core/logical_type.h"
#include "ir/ops/basic/arguments.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/numbers/decimals.h"
#include "ir/ops/numbers/units.h"

namespace spotweld::ir::ops {
namespace {
namespace typed_decimals {

// Units of `digits` digits, times 10^zeros.
Expr with_zeros(Attempt& attempt, const Expr& units, int digits, int zeros) {
  if (zeros <= 0) return units;
  if (zeros > kMostDigits) {
    attempt.require(attempt.is_zero(units));
    return units;
  }
  if (digits + zeros > kMostDigits)
    attempt.require(attempt.is_within(units, static_cast<Int128>(~UInt128{0} >> 1U) / power_of_ten(zeros)));
  return attempt.multiply(units, attempt.number(power_of_ten(zeros), Attempt::is_wide(units)));
}

/// How an operator works on units: the zeros that each operand gains, and what its exact result has.
struct Layout {
  Layout(BinaryOp op, DigitCounts left, DigitCounts right, int wanted_scale) {
    if (op == BinaryOp::multiply) {
      result = {left.precision + right.precision, left.scale + right.scale};
      return;
    }
    const int shift = right.scale - left.scale + (op == BinaryOp::divide ? wanted_scale : 0);
    left_zeros = std::max(shift, 0);
    right_zeros = std::max(-shift, 0);
    result = {
        std::max(left.precision + left_zeros, right.precision + right_zeros) + (is_division(op) ? 0 : 1),
        op == BinaryOp::divide ? wanted_scale : left.scale + left_zeros};
  }

  int left_zeros = 0;
  int right_zeros = 0;
  DigitCounts result;
};

Expr operate(Attempt& attempt, BinaryOp op, const Expr& x, const Expr& y, bool may_wrap, RoundTo mode) {
  if (op == BinaryOp::add) return may_wrap ? attempt.checked_add(x, y) : attempt.add(x, y);
  if (op == BinaryOp::subtract) return may_wrap ? attempt.checked_subtract(x, y) : attempt.subtract(x, y);
  if (op == BinaryOp::multiply) return may_wrap ? attempt.checked_multiply(x, y) : attempt.multiply(x, y);
  const Expr size =
      attempt.name(require(is_not(attempt.is_zero(y)), attempt.magnitude(y), failures::division()));
  if (op == BinaryOp::divide)
    return divide_rounded(attempt, attempt.negate_if(attempt.is_negative(y), x), size, mode);
  return attempt.negate_if(attempt.is_negative(x),
                           attempt.divide_magnitudes(attempt.magnitude(x), size).remainder);
}

// What outgrows 128 bits before it shrinks again may have a result that fits, so that is always an error.
Expr computed(BinaryOp op, const Exprs& two, const Type& type, RoundTo mode, OnOverflow on_overflow) {
  const DigitCounts left = digits_of(two[0].type());
  const DigitCounts right = digits_of(two[1].type());
  const DigitCounts wanted = digits_of(type);
  const Layout layout(op, left, right, wanted.scale);
  const int added = wanted.scale - layout.result.scale;
  if (-added > kMostDigits)
    type_error(operation_name(op),
               fmt::format("{} drops more than {} digits", type.to_string(), kMostDigits));
  const bool wide = std::max(layout.result.precision + std::max(added, 0), -added) > kMostNarrowDigits;
  Attempt early;
  Attempt late;
  const Expr x = with_zeros(early, units_of(early, two[0], wide), left.precision, layout.left_zeros);
  const Expr y = with_zeros(early, units_of(early, two[1], wide), right.precision, layout.right_zeros);
  Expr units = operate(added < 0 ? early : late, op, x, y, layout.result.precision > kMostDigits, mode);
  if (added < 0) units = divide_rounded(late, units, late.number(power_of_ten(-added), wide), mode);
  units = with_zeros(late, units, layout.result.precision, added);
  if (layout.result.precision + added + (added < 0 ? 1 : 0) > wanted.precision)
    require_digits(late, units, wanted.precision);
  const Expr value = late.finish(operation_name(op), labelled(late, units, type), on_overflow);
  return early.finish(operation_name(op), value, OnOverflow::fail,
                      "the exact result may have 38 digits at most before it is rounded");
}

Expr is_negative_result(BinaryOp op, const Expr& x, const Expr& y) {
  const auto is_negative = [](const Expr& z) { return compare_exact(BinaryOp::less, z, literal(0)); };
  if (op == BinaryOp::remainder) return is_negative(x);
  if (op == BinaryOp::subtract) return compare_exact(BinaryOp::less, x, y);
  if (op == BinaryOp::add) {
    Attempt attempt;
    const Type signed_type = common_exact_type(y.type(), Type::decimal(1, 0));
    const Expr negative = exact_unary(UnaryOp::negate, rescale(attempt, y, signed_type));
    return attempt.finish("add", compare_exact(BinaryOp::less, x, negative));
  }
  return is_negative(x) != is_negative(y);
}

Expr build(std::string_view name, BinaryOp op, const Call& a) {
  const Type& type = *a.type;
  if (!type.is(LogicalKind::decimal)) type_error(name, "gives a decimal, not " + type.to_string());
  for (const Expr& operand : a.values) {
    if (const Type& given = operand.type().non_null(); !is_exact(given) || given.is(LogicalKind::i128))
      type_error(name, "takes decimals and integers of up to 64 bits, not " + given.to_string());
  }
  const OnOverflow on_overflow = a.chooses("overflow", "error") ? OnOverflow::fail : OnOverflow::null;
  return propagate_nulls(a.values, [&](const Exprs& two) {
    Expr value = computed(op, two, type, a.option<RoundTo>("rounding"), on_overflow);
    const int product_scale = digits_of(two[0].type()).scale + digits_of(two[1].type()).scale;
    if (op == BinaryOp::multiply && product_scale == type.logical().scale)
      value = with_quick_product(two[0], two[1], type, value);
    if (!a.chooses("overflow", "saturate")) return value;
    const auto limit = [&](int sign) {
      return literals(from_int128(sign * (power_of_ten(type.logical().precision) - 1), is_stored_wide(type)),
                      type);
    };
    return if_else(is_valid(value), payload(value),
                   if_else(is_negative_result(op, two[0], two[1]), limit(-1), limit(1)));
  });
}

}  // namespace typed_decimals
}  // namespace

void declare_typed_decimals(Operations& operations) {
  const auto add = [&](std::string_view name, BinaryOp op) {
    operations.add(
        fmt::format("{}[T](x, y, overflow: error|null|saturate, rounding: {})", name, kRoundingModes),
        fmt::format("The exact `x {} y`, rounded to the decimal type `T`", name_of(op)),
        [=](const Call& a) { return typed_decimals::build(name, op, a); });
  };
  add("decimal_add", BinaryOp::add);
  add("decimal_subtract", BinaryOp::subtract);
  add("decimal_multiply", BinaryOp::multiply);
  add("decimal_divide", BinaryOp::divide);
  add("decimal_modulus", BinaryOp::remainder);
}

}  // namespace spotweld::ir::ops
