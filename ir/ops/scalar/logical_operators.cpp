#include "ir/ops/scalar/logical_operators.h"

#include <fmt/format.h>

#include "ir/core/logical_type.h"
#include "ir/ops/numbers/decimals.h"
#include "ir/ops/numbers/half.h"
#include "ir/ops/scalar/categories.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/scalar/lifted.h"
#include "ir/ops/scalar/ordering.h"
#include "ir/ops/time/intervals.h"
#include "ir/ops/time/times.h"

namespace spotweld::ir::ops {
namespace {

[[noreturn]] void refuse(std::string_view operation, const Type& left, const Type& right) {
  expect_supported(left);
  expect_supported(right);
  const auto is_zoned = [](const Type& type) { return type.is_logical() && !type.logical().zone.empty(); };
  const auto has_date = [](const Type& type) {
    return type.is(LogicalKind::date) || type.is(LogicalKind::timestamp);
  };
  const char* hint = "";
  if (has_date(left) && has_date(right) && is_zoned(left) != is_zoned(right))
    hint = "\n  hint: only one has a time zone; give the other one too";
  if ((is_temporal(left) && right.is_scalar()) || (left.is_scalar() && is_temporal(right)))
    hint =
        "\n  hint: a number has no unit; give a time or a duration, or take the stored integer with storage";
  type_error(operation, fmt::format("does not take {} and {}{}", left.to_string(), right.to_string(), hint));
}

bool is_category(const Expr& x) { return x.type().is(LogicalKind::category); }
Expr uncategorised(const Expr& x) { return is_category(x) ? category_value(x) : x; }

// Computes on floats of `type`, which for halves is done in f32.
Expr in_floats(const Type& type, const Expr& left, const Expr& right, const BinaryFunction& function) {
  const Type working = type.is_scalar() ? type : ScalarKind::f32;
  const Expr x = convert(left, working);
  const Expr value = function(x, convert(right, working));
  return value.type() == working ? convert(value, type) : value;
}

// Other values are ordered as the categories that they are. Equality needs no order.
Expr compare_category(BinaryOp op, const Expr& left, const Expr& right) {
  if (left.type() == right.type()) return binary(op, as_stored(left), as_stored(right));
  if (op == BinaryOp::equal || op == BinaryOp::not_equal)
    return lifted_binary(op, uncategorised(left), uncategorised(right));
  if (is_category(left) && is_category(right)) refuse(name_of(op), left.type(), right.type());
  const Type& type = is_category(left) ? left.type() : right.type();
  const Expr x = convert(left, type, Rounding::refused);
  return compare_category(op, x, convert(right, type, Rounding::refused));
}

Expr compare_logical(BinaryOp op, const Expr& left, const Expr& right) {
  if (is_category(left) || is_category(right)) return compare_category(op, left, right);
  const std::optional<Type> type = common_logical_type(left.type(), right.type());
  if (!type || type->is(LogicalKind::unsupported)) refuse(name_of(op), left.type(), right.type());
  if (is_exact(*type)) return compare_exact(op, left, right);
  if (is_temporal(*type)) return compare_times(op, left, right);
  if (is_real(*type))
    return in_floats(*type, left, right, [op](const Expr& x, const Expr& y) { return binary(op, x, y); });
  return lifted_binary(op, as_stored(left), as_stored(right));
}

Expr extreme(BinaryOp op, const Expr& left, const Expr& right) {
  std::optional<Type> type = common_logical_type(left.type(), right.type());
  if (is_category(left) != is_category(right)) type = is_category(left) ? left.type() : right.type();
  if (!type || (is_category(left) && is_category(right) && left.type() != right.type()))
    refuse(name_of(op), left.type(), right.type());
  if (is_real(*type))
    return in_floats(*type, left, right, [op](const Expr& x, const Expr& y) { return binary(op, x, y); });
  Names names;
  const Expr x = names("left", convert(left, *type));
  const Expr y = names("right", convert(right, *type));
  if (stored_type(*type).is_scalar())
    return names.in(as(type->with_origin({}), binary(op, as_stored(x), as_stored(y))));
  // Of two forms of one interval, the same is chosen on either side, so that totals may go in any order.
  const auto with_form = [](const Expr& span) { return tuple({interval_order(span), as_stored(span)}); };
  if (type->is(LogicalKind::interval)) {
    const Expr is_after = comes_after(with_form(x), with_form(y), Direction::ascending);
    return names.in(op == BinaryOp::min ? if_else(is_after, y, x) : if_else(is_after, x, y));
  }
  return names.in(if_else(
      compare_logical(op == BinaryOp::min ? BinaryOp::less_equal : BinaryOp::greater_equal, x, y), x, y));
}

bool are_exact(const Expr& left, const Expr& right) {
  return is_exact(left.type()) && is_exact(right.type());
}

}  // namespace

Expr logical_unary(UnaryOp op, const Expr& operand) {
  const Type& type = operand.type();
  expect_supported(type);
  if (is_category(operand)) return lifted_unary(op, category_value(operand));
  if (type.is(LogicalKind::f16) && op != UnaryOp::invert) return to_half(unary(op, from_half(operand)));
  if (is_exact(type) && op != UnaryOp::invert)
    return op <= UnaryOp::ceil ? exact_unary(op, operand) : unary(op, exact_to_float(operand));
  if (const std::optional<Expr> time = time_unary(op, operand)) return *time;
  type_error(name_of(op), "does not take " + type.to_string());
}

Expr logical_binary(BinaryOp op, const Expr& left, const Expr& right) {
  if (is_comparison(op)) return compare_logical(op, left, right);
  if (op == BinaryOp::min || op == BinaryOp::max) return extreme(op, left, right);
  if (is_category(left) || is_category(right))
    return lifted_binary(op, uncategorised(left), uncategorised(right));
  if (op <= BinaryOp::remainder && are_exact(left, right)) return exact_arithmetic(op, left, right);
  if (op <= BinaryOp::bit_xor && are_exact(left, right)) return exact_bitwise(op, left, right);
  const std::optional<Type> type = op == BinaryOp::pow && are_exact(left, right)
                                       ? ScalarKind::f64
                                       : common_logical_type(left.type(), right.type());
  if (type && is_real(*type) && accepts(op, ScalarKind::f64))
    return in_floats(*type, left, right, [op](const Expr& x, const Expr& y) { return binary(op, x, y); });
  const auto factor = [](const Expr& x) {
    return x.type().is_logical() && !is_temporal(x.type()) && (is_exact(x.type()) || is_real(x.type()))
               ? convert(x, ScalarKind::f64)
               : x;
  };
  if (const std::optional<Expr> time = time_arithmetic(op, factor(left), factor(right), OnOverflow::fail))
    return *time;
  refuse(name_of(op), left.type(), right.type());
}

Expr checked_logical_binary(BinaryOp op, const Expr& left, const Expr& right, OnOverflow on_overflow) {
  if (op < BinaryOp::divide) {
    if (are_exact(left, right)) return checked_exact_arithmetic(op, left, right, on_overflow);
    if (const std::optional<Expr> time = time_arithmetic(op, left, right, on_overflow)) return *time;
  }
  refuse("checked " + std::string(operation_name(op)), left.type(), right.type());
}

Expr logical_floor_divide(const Expr& left, const Expr& right, bool gives_remainder) {
  const auto floored = gives_remainder ? lifted_floor_modulo : lifted_floor_divide;
  if (is_category(left) || is_category(right)) return floored(uncategorised(left), uncategorised(right));
  if (are_exact(left, right))
    return gives_remainder ? exact_floor_modulo(left, right) : exact_floor_divide(left, right);
  const std::optional<Type> type = common_logical_type(left.type(), right.type());
  if (type && is_real(*type)) return in_floats(*type, left, right, floored);
  if (const std::optional<Expr> time = floor_divide_duration(left, right, gives_remainder)) return *time;
  refuse(gives_remainder ? "floormod" : "floordiv", left.type(), right.type());
}

Expr order_key(const Expr& value) {
  const Type& type = value.type();
  expect_supported(type);
  if (type.is(LogicalKind::f16)) return from_half(value);
  if (type.is(LogicalKind::interval)) return interval_order(value);
  if (!is_exact(type) || stored_type(type).is_scalar()) return as_stored(value);
  return let("words", as_stored(value),
             [](const Expr& words) { return tuple({words[kHighWord], words[kLowWord]}); });
}

}  // namespace spotweld::ir::ops
