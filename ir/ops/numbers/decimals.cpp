#include "ir/ops/numbers/decimals.h"

#include <algorithm>

#include <fmt/format.h>

#include "ir/core/logical_type.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

// An f64 holds every integer of so many digits.
constexpr int kDigitsInFloat = 15;

bool has_decimal(const Expr& left, const Expr& right) {
  return left.type().is(LogicalKind::decimal) || right.type().is(LogicalKind::decimal);
}

Expr drop_digits(Attempt& attempt, const Expr& units, int count, RoundTo mode) {
  return divide_rounded(attempt, units, attempt.number(power_of_ten(count), Attempt::is_wide(units)), mode);
}

Type sum_type(DigitCounts left, DigitCounts right) {
  const int scale = std::max(left.scale, right.scale);
  return Type::decimal(std::min(std::max(left.whole(), right.whole()) + scale + 1, kMostDigits), scale);
}

// Narrow operands keep a narrow product, so that it stays fast.
Type product_type(DigitCounts left, DigitCounts right) {
  const int scale = left.scale + right.scale;
  if (scale > kMostDigits) {
    type_error("multiply",
               fmt::format("the product has {} digits after the point, and a decimal has {} at most\n"
                           "  hint: cast an operand to fewer, or to a float",
                           scale, kMostDigits));
  }
  const bool is_narrow =
      std::max(left.precision, right.precision) <= kMostNarrowDigits && scale < kMostNarrowDigits;
  return Type::decimal(
      std::min(left.precision + right.precision, is_narrow ? kMostNarrowDigits : kMostDigits), scale);
}

Expr add_decimals(BinaryOp op, const Expr& left, const Expr& right, OnOverflow on_overflow) {
  const DigitCounts first = digits_of(left.type());
  const DigitCounts second = digits_of(right.type());
  const Type type = sum_type(first, second);
  Attempt attempt;
  const Expr x = units_of(attempt, rescale(attempt, attempt.name(left), type), is_stored_wide(type));
  const Expr y = units_of(attempt, rescale(attempt, attempt.name(right), type), is_stored_wide(type));
  if (std::max(first.whole(), second.whole()) < digits_of(type).whole())
    return attempt.finish(
        operation_name(op),
        labelled(attempt, op == BinaryOp::add ? attempt.add(x, y) : attempt.subtract(x, y), type),
        on_overflow);
  const Expr units = op == BinaryOp::add ? attempt.checked_add(x, y) : attempt.checked_subtract(x, y);
  require_digits(attempt, units, kMostDigits);
  return attempt.finish(operation_name(op), labelled(attempt, units, type), on_overflow);
}

Expr multiply_decimals(const Expr& left, const Expr& right, OnOverflow on_overflow) {
  const DigitCounts first = digits_of(left.type());
  const DigitCounts second = digits_of(right.type());
  const Type type = product_type(first, second);
  const bool wide = is_stored_wide(type);
  Attempt attempt;
  const Expr x = units_of(attempt, left, wide);
  const Expr y = units_of(attempt, right, wide);
  const Expr units = attempt.multiply(x, y);
  if (first.precision + second.precision > digits_of(type).precision) {
    attempt.require(unary(UnaryOp::abs, attempt.estimate(x) * attempt.estimate(y)) <
                    literal(wide ? 1.5e38 : 2e18));
    require_digits(attempt, units, digits_of(type).precision);
  }
  return attempt.finish("multiply", labelled(attempt, units, type), on_overflow,
                        wide ? "" : "cast an operand to a decimal of 19 digits or more");
}

/// Two exact numbers of one type, divided toward zero or downward.
struct Quotient {
  Quotient(const Expr& left, const Expr& right, bool rounds_down)
      : type(common_exact_type(left.type(), right.type())) {
    const bool wide = is_stored_wide(type);
    const Expr x = units_of(attempt, rescale(attempt, attempt.name(left), type), wide);
    const Expr given = units_of(attempt, rescale(attempt, attempt.name(right), type), wide);
    const Expr y =
        attempt.name(require(unary(UnaryOp::invert, attempt.is_zero(given)), given, failures::division()));
    const auto sizes = attempt.divide_magnitudes(attempt.magnitude(x), attempt.magnitude(y));
    const Expr differ = attempt.name(attempt.is_negative(x) != attempt.is_negative(y));
    whole = attempt.negate_if(differ, sizes.quotient);
    rest = attempt.negate_if(attempt.is_negative(x), sizes.remainder);
    if (!rounds_down) return;
    const Expr is_above = attempt.name(differ & unary(UnaryOp::invert, attempt.is_zero(rest)));
    whole = attempt.subtract(whole, attempt.resized(is_above, wide));
    rest = attempt.name(if_else(is_above, attempt.add(rest, y), rest));
  }

  Expr quotient(std::string_view operation) {
    const Type result = type.is(LogicalKind::decimal) ? Type::decimal(type.logical().precision, 0) : type;
    return attempt.finish(operation, labelled(attempt, whole, result));
  }
  Expr remainder(std::string_view operation) {
    return attempt.finish(operation, labelled(attempt, rest, type));
  }

  Attempt attempt;
  Type type;
  Expr whole = integer(0);
  Expr rest = integer(0);
};

}  // namespace

bool is_exact(const Type& type) {
  return type.is(LogicalKind::decimal) || type.is(LogicalKind::i128) ||
         (type.is_scalar() && is_integer(type.scalar()));
}

Type common_exact_type(const Type& left, const Type& right) {
  if (!left.is(LogicalKind::decimal) && !right.is(LogicalKind::decimal)) return Type::i128();
  const DigitCounts first = digits_of(left);
  const DigitCounts second = digits_of(right);
  const int scale = std::max(first.scale, second.scale);
  return Type::decimal(std::min(std::max(first.whole(), second.whole()) + scale, kMostDigits), scale);
}

Expr rescale(Attempt& attempt, const Expr& x, const Type& type, RoundTo mode) {
  const DigitCounts from = digits_of(x.type());
  const DigitCounts to = digits_of(type);
  const int added = to.scale - from.scale;
  Expr units = units_of(attempt, x, is_stored_wide(x.type()));
  if (added < 0)
    units = drop_digits(
        attempt, attempt.resized(units, Attempt::is_wide(units) || -added > kMostNarrowDigits), -added, mode);
  const int room = to.precision - std::max(added, 0);
  // Rounding may carry into one more digit.
  const int used = from.precision + (added < 0 ? added + 1 : 0);
  if (type.is(LogicalKind::decimal) && used > room) require_digits(attempt, units, room);
  if (added <= 0) return labelled(attempt, units, type);
  const bool wide = is_stored_wide(type) && from.precision + added > kMostNarrowDigits;
  return labelled(attempt,
                  attempt.multiply(attempt.resized(units, wide), attempt.number(power_of_ten(added), wide)),
                  type);
}

Expr exact_from_float(Attempt& attempt, const Expr& x, const Type& type) {
  const DigitCounts to = digits_of(type);
  const Expr scaled =
      attempt.name(unary(UnaryOp::abs, x) * literal(static_cast<double>(power_of_ten(to.scale))));
  const Expr below = attempt.name(unary(UnaryOp::floor, scaled));
  const Expr size = attempt.name(below + cast(f64, scaled - below >= literal(0.5)));
  attempt.require(size < literal(is_stored_wide(type) ? 0x1p127 : 0x1p63));
  const Expr units = attempt.negate_if(attempt.name(x < 0), attempt.from_float(size, is_stored_wide(type)));
  if (type.is(LogicalKind::decimal)) require_digits(attempt, units, to.precision);
  const Expr number = labelled(attempt, units, type);
  attempt.require_exact(exact_to_float(number) == x);
  return number;
}

Expr exact_to_float(const Expr& x) {
  if (x.type().is_scalar()) return cast(f64, x);
  const DigitCounts digits = digits_of(x.type());
  WideArithmetic outer;
  const Expr units = units_of(outer, x, is_stored_wide(x.type()));
  // Both operands are exact as floats, so one division rounds correctly.
  const Expr quick =
      cast(f64, outer.resized(units, false)) / literal(static_cast<double>(power_of_ten(digits.scale)));
  if (digits.precision <= kDigitsInFloat) return outer.in(quick);
  WideArithmetic inner;
  const Expr careful = inner.in(inner.ratio(units, literal(1.0), digits.scale));
  constexpr int kMostExactPower = 22;
  if (digits.scale > kMostExactPower) return outer.in(careful);
  const Expr is_small = outer.is_within(units, Int128{1} << 53U);
  return outer.in(if_else(is_small, quick, careful));
}

Expr compare_exact(BinaryOp op, const Expr& left, const Expr& right) {
  const int added = digits_of(right.type()).scale - digits_of(left.type()).scale;
  if (added < 0) return compare_exact(mirrored(op), right, left);
  const bool wide = is_stored_wide(left.type()) || is_stored_wide(right.type()) || added > kMostNarrowDigits;
  WideArithmetic math;
  const Expr coarse = units_of(math, left, wide);
  const Expr fine = units_of(math, right, wide);
  const bool always_fits =
      digits_of(left.type()).precision + added <= (wide ? kMostDigits : kMostNarrowDigits);
  const Expr holds =
      always_fits && added > 0
          ? math.compare(op, math.multiply(coarse, math.number(power_of_ten(added), wide)), fine)
          : math.compare_scaled(op, coarse, power_of_ten(added), fine);
  return math.in(holds);
}

Expr checked_exact_arithmetic(BinaryOp op, const Expr& left, const Expr& right, OnOverflow on_overflow) {
  if (has_decimal(left, right)) {
    if (op != BinaryOp::multiply) return add_decimals(op, left, right, on_overflow);
    Names names;
    const Expr x = names("left", left);
    const Expr y = names("right", right);
    const Expr careful = multiply_decimals(x, y, on_overflow);
    return names.in(with_quick_product(x, y, careful.type().non_null(), careful));
  }
  Attempt attempt;
  const Expr x = units_of(attempt, left, true);
  const Expr y = units_of(attempt, right, true);
  const Expr units = op == BinaryOp::add        ? attempt.checked_add(x, y)
                     : op == BinaryOp::subtract ? attempt.checked_subtract(x, y)
                                                : attempt.checked_multiply(x, y);
  return attempt.finish(operation_name(op), as(Type::i128(), units), on_overflow);
}

Expr exact_arithmetic(BinaryOp op, const Expr& left, const Expr& right) {
  if (op == BinaryOp::remainder) return Quotient(left, right, false).remainder("remainder");
  if (op == BinaryOp::divide) {
    return has_decimal(left, right) ? exact_to_float(left) / exact_to_float(right)
                                    : Quotient(left, right, false).quotient("divide");
  }
  if (has_decimal(left, right)) return checked_exact_arithmetic(op, left, right, OnOverflow::fail);
  WideArithmetic math;
  const Expr x = units_of(math, left, true);
  const Expr y = units_of(math, right, true);
  const Expr units = op == BinaryOp::add        ? math.add(x, y)
                     : op == BinaryOp::subtract ? math.subtract(x, y)
                                                : math.multiply(x, y);
  return math.in(as(Type::i128(), units));
}

Expr exact_bitwise(BinaryOp op, const Expr& left, const Expr& right) {
  const Type type = common_exact_type(left.type(), right.type());
  if (digits_of(type).scale != 0) type_error(name_of(op), "takes whole numbers, not " + type.to_string());
  const bool wide = is_stored_wide(type);
  Attempt attempt;
  const Expr x = units_of(attempt, left, wide);
  const Expr y = units_of(attempt, right, wide);
  const Expr units =
      attempt.name(wide ? tuple({binary(op, x[0], y[0]), binary(op, x[1], y[1])}) : binary(op, x, y));
  if (type.is(LogicalKind::decimal)) require_digits(attempt, units, type.logical().precision);
  return attempt.finish(name_of(op), labelled(attempt, units, type));
}

Expr exact_unary(UnaryOp op, const Expr& operand) {
  const Type& type = operand.type();
  Attempt attempt;
  const Expr x = attempt.name(operand);
  if (op == UnaryOp::floor || op == UnaryOp::ceil) {
    const Type whole = type.is(LogicalKind::decimal) ? Type::decimal(type.logical().precision, 0) : type;
    return attempt.finish(
        name_of(op), rescale(attempt, x, whole, op == UnaryOp::floor ? RoundTo::floor : RoundTo::ceiling));
  }
  const Expr units = units_of(attempt, x, is_stored_wide(type));
  const Expr changed = op == UnaryOp::negate ? attempt.negate(units) : attempt.magnitude(units);
  return attempt.finish(name_of(op), labelled(attempt, changed, type));
}

Expr exact_floor_divide(const Expr& left, const Expr& right) {
  return Quotient(left, right, true).quotient("floordiv");
}

Expr exact_floor_modulo(const Expr& left, const Expr& right) {
  return Quotient(left, right, true).remainder("floormod");
}

}  // namespace spotweld::ir::ops
