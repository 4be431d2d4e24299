#include "ir/ops/scalar/lifted.h"

#include <string_view>

#include <fmt/format.h>

#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/basic/simd.h"
#include "ir/ops/numbers/floored.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/scalar/literals.h"
#include "ir/ops/scalar/logical_operators.h"
#include "ir/ops/scalar/ordering.h"

namespace spotweld::ir::ops {
namespace {

bool is_truth(const Expr& value) { return value.type().non_null() == ScalarKind::boolean; }

// Whether `operand` alone settles `&` or `|`. It is read twice.
Expr decides(BinaryOp op, const Expr& operand) {
  const Expr value = op == BinaryOp::bit_or ? payload(operand) : unary(UnaryOp::invert, payload(operand));
  return operand.type().is_nullable() ? value & is_valid(operand) : value;
}

// An operand that decides also overrides the other's payload, so an arbitrary one never shows.
Expr three_valued(BinaryOp op, const Expr& left, const Expr& right) {
  Names names;
  const Expr x = names("left", left);
  const Expr y = names("right", right);
  const Expr is_known = (is_valid(x) & is_valid(y)) | decides(op, x) | decides(op, y);
  return names.in(valid_when(binary(op, payload(x), payload(y)), is_known));
}

Expr short_circuit(std::string_view name, BinaryOp op, const Expr& left, const Expr& right) {
  const Type masks = Type::simd(ScalarKind::boolean);
  if (left.type() == masks && right.type() == masks) return lifted_binary(op, left, right);
  if (!is_truth(left) || !is_truth(right)) {
    type_error(name, fmt::format("the operands are {} and {}, but must be bool", left.type().to_string(),
                                 right.type().to_string()));
  }
  const bool is_or = op == BinaryOp::bit_or;
  const Expr settled = literal(is_or);
  if (!left.type().is_nullable())
    return is_or ? lifted_if(left, settled, right) : lifted_if(left, right, settled);
  return let("left", left,
             [&](const Expr& x) { return lifted_if(decides(op, x), settled, three_valued(op, x, right)); });
}

Expr ordered(BinaryOp op, const Expr& left, const Expr& right) {
  expect_comparable(name_of(op), left.type(), right.type());
  if (op == BinaryOp::equal) return is_not_distinct(left, right);
  if (op == BinaryOp::not_equal) return unary(UnaryOp::invert, is_not_distinct(left, right));
  if (is_comparison(op)) return binary(op, compare(left, right), constant(ScalarKind::i32, 0));
  Names names;
  const Expr x = names("left", left);
  const Expr y = names("right", right);
  return names.in(lifted_if(op == BinaryOp::min ? compare(x, y) <= 0 : compare(x, y) >= 0, x, y));
}

// A half is cast as any float is, and a category as its value.
Expr cast_logical(ScalarKind kind, const Expr& x) {
  if (x.type().is(LogicalKind::f16)) return cast(kind, convert(x, ScalarKind::f32));
  if (x.type().is(LogicalKind::category)) return lifted_cast(kind, convert(x, x.type().category_values()));
  return convert(x, kind);
}

Expr lift(std::string_view name, const Expr& operand, const UnaryFunction& on_scalar) {
  const auto again = [&](const Exprs& one) { return lift(name, one[0], on_scalar); };
  if (operand.type().is_nullable()) return propagate_nulls({operand}, again);
  return operand.type().is_simd() ? lane_by_lane(name, {operand}, again) : on_scalar(operand);
}

Expr floored(const Expr& left, const Expr& right, bool gives_remainder) {
  if (!left.type().non_null().is_logical() && !right.type().non_null().is_logical())
    return gives_remainder ? floor_modulo(left, right) : floor_divide(left, right);
  return propagate_nulls(
      {left, right}, [&](const Exprs& two) { return logical_floor_divide(two[0], two[1], gives_remainder); });
}

}  // namespace

Expr lifted_unary(UnaryOp op, const Expr& operand) {
  return lift(name_of(op), operand, [&](const Expr& scalar) {
    return scalar.type().is_logical() ? logical_unary(op, scalar) : unary(op, scalar);
  });
}

Expr lifted_cast(ScalarKind kind, const Expr& operand) {
  return lift(name_of(kind), operand, [&](const Expr& scalar) {
    return scalar.type().is_logical() ? cast_logical(kind, scalar) : cast(kind, scalar);
  });
}

Expr lifted_binary(BinaryOp op, const Expr& left, const Expr& right) {
  const auto again = [&](const Exprs& two) { return lifted_binary(op, two[0], two[1]); };
  if (left.type().is_nullable() || right.type().is_nullable()) {
    const bool is_logic =
        (op == BinaryOp::bit_and || op == BinaryOp::bit_or) && is_truth(left) && is_truth(right);
    return is_logic ? three_valued(op, left, right) : propagate_nulls({left, right}, again);
  }
  if (left.type().is_simd() || right.type().is_simd()) return lane_by_lane(name_of(op), {left, right}, again);
  if (left.type().is_logical() || right.type().is_logical()) return logical_binary(op, left, right);
  const bool orders = is_comparison(op) || op == BinaryOp::min || op == BinaryOp::max;
  if (orders && !(left.type().is_scalar() && right.type().is_scalar())) return ordered(op, left, right);
  return binary(op, left, right);
}

Expr lifted_floor_divide(const Expr& dividend, const Expr& divisor) {
  return floored(dividend, divisor, false);
}
Expr lifted_floor_modulo(const Expr& dividend, const Expr& divisor) {
  return floored(dividend, divisor, true);
}

Expr lifted_and(const Expr& left, const Expr& right) {
  return short_circuit("&&", BinaryOp::bit_and, left, right);
}
Expr lifted_or(const Expr& left, const Expr& right) {
  return short_circuit("||", BinaryOp::bit_or, left, right);
}

Expr lifted_if(const Expr& condition, const Expr& on_true, const Expr& on_false) {
  const Exprs sides = unify({on_true, on_false});
  return if_else(is_true("if", condition), sides[0], sides[1]);
}

Expr lifted_select(const Expr& condition, const Expr& on_true, const Expr& on_false) {
  if (!common_type(on_true.type(), on_false.type())) {
    type_error("select", fmt::format("the choices are {} and {}, but must have one type",
                                     on_true.type().to_string(), on_false.type().to_string()));
  }
  if (condition.type().is_simd()) {
    return lane_by_lane("select", {condition, on_true, on_false}, [](const Exprs& lane) {
      return if_else(is_true("select", lane[0]), lane[1], lane[2]);
    });
  }
  Names names;
  const Expr holds = names("condition", is_true("select", condition));
  const Expr first = names("first", on_true);
  const Expr second = names("second", on_false);
  return names.in(lifted_if(holds, first, second));
}

Expr null_if(const Expr& value, const Expr& other) {
  expect_comparable("nullif", value.type(), other.type());
  return let("value", value, [&](const Expr& named) {
    const Expr is_same = is_true("nullif", lifted_binary(BinaryOp::equal, named, other));
    return valid_when(named, unary(UnaryOp::invert, is_same));
  });
}

void declare_null_choices(Operations& operations) {
  operations.add_tree("nullif(x, y)", "Null if `x == y`, and otherwise `x`", null_if).literal_role =
      Role::peer;
  constexpr std::string_view kCoalesce =
      "`x`, or else `y`, which is evaluated only then. It is nullable only if `y` is";
  operations.add_tree("coalesce(x, y)", kCoalesce, coalesce).literal_role = Role::peer;
}

}  // namespace spotweld::ir::ops
