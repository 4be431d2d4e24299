#include <cmath>
#include <string>

#include <fmt/format.h>

#include <spotweld/arithmetic.h>
#include <spotweld/checked.h>

#include "bindings/cpp/operands.h"
#include "ir/ops/casts/casts.h"
#include "ir/ops/registry.h"
#include "ir/ops/scalar/lifted.h"

namespace spotweld {
namespace detail {
namespace {

using ir::Expr;
using ir::Exprs;
namespace ops = ir::ops;

ScalarKind number_kind(std::string_view operation, const AnyLazy& operand) {
  if (!payload_type(operand).is_scalar())
    ir::type_error(operation, "takes numbers, or arrays of numbers, not " + operand.type().to_string());
  return payload_type(operand).scalar();
}

void expect_bool(std::string_view operation, ScalarKind kind) {
  if (kind != ScalarKind::boolean)
    ir::type_error(operation, fmt::format("takes bool, not {}", name_of(kind)));
}

// A comparison can be answered even if a C++ number lies outside the other side's type. It then stands as a
// double, and beside integers, which may round to it, as an infinity.
std::optional<Argument> beyond(const Argument& argument, ScalarKind kind) {
  const std::optional<Value> number = argument.is_plain ? held_data(argument.value) : std::nullopt;
  if (!number || fits(unwrap(*number).scalar(), kind)) return std::nullopt;
  const auto real = convert(unwrap(*number).scalar(), ScalarKind::f64).as<double>();
  return Argument{AnyLazy(Value(is_float(kind) ? real : std::copysign(HUGE_VAL, real))), false};
}

ScalarKind float_kind(ScalarKind kind) { return is_integer(kind) ? ScalarKind::f64 : kind; }

}  // namespace

AnyLazy unary(std::string_view name, const AnyLazy& operand) {
  const ir::UnaryOp op = name == "~" ? ir::UnaryOp::invert : ir::find_unary(name).value();
  if (payload_type(operand).is_logical())
    return broadcast(operand, [&](const Expr& x) { return ops::lifted_unary(op, x); });
  const ScalarKind given = number_kind(name, operand);
  if (name == "!") expect_bool(name, given);
  return broadcast(operand, [&](const Expr& x) {
    return ops::lifted_unary(op, accepts(op, given) ? x : ops::lifted_cast(float_kind(given), x));
  });
}

AnyLazy binary(std::string_view name, const Argument& left, const Argument& right) {
  const std::optional<ir::BinaryOp> op = ir::find_binary(name);
  const bool compares = op && is_comparison(*op);
  const ops::Role role = op ? ops::role_of(*op) : ops::Role::operand;
  const bool is_logical =
      op && (payload_type(left.value).is_logical() || payload_type(right.value).is_logical());
  if (role == ops::Role::operand && !is_logical) {
    number_kind(name, left.value);
    number_kind(name, right.value);
  }
  std::optional<ScalarKind> kind = promote(name, left, right);
  if (op == ir::BinaryOp::pow && kind) kind = float_kind(*kind);
  if (compares && kind) {
    if (const auto far = beyond(left, *kind)) return binary(name, *far, right);
    if (const auto far = beyond(right, *kind)) return binary(name, left, *far);
  }
  if (!op) expect_bool(name, *kind);
  return broadcast_in(name, kind, left, right, role,
                      [&](const Expr& x, const Expr& y) { return ops::call_on_values(name, {x, y}); });
}

AnyLazy if_else(const AnyLazy& condition, const Argument& on_true, const Argument& on_false) {
  const std::optional<ScalarKind> kind = promote("if_else", on_true, on_false);
  Exprs operands = operands_in("if_else", kind, on_true, on_false, ops::Role::peer);
  operands.insert(operands.begin(), unwrap(condition));
  const auto side = [&](const Expr& x) { return kind ? unwrap(spotweld::cast(*kind, wrap(x))) : x; };
  const auto choose = [&](const Exprs& x) { return ops::lifted_if(x[0], side(x[1]), side(x[2])); };
  const bool picks_whole =
      !condition.type().is_vector() && operands[1].type().is_vector() == operands[2].type().is_vector();
  return picks_whole ? wrap(choose(operands)) : broadcast(operands, choose);
}

AnyLazy check(const AnyLazy& condition, const AnyLazy& value, std::string_view message) {
  const Exprs operands = {unwrap(condition), unwrap(value)};
  const auto checked = [&](const Exprs& x) {
    return ir::check(ops::is_true("check", x[0]), x[1],
                     {ErrorCode::invalid_value, "check", std::string(message)});
  };
  return condition.type().is_vector() ? broadcast(operands, checked) : wrap(checked(operands));
}

AnyLazy null_item(const AnyLazy& operand) { return wrap(ops::null_of(payload_type(operand))); }

}  // namespace detail

AnyLazy cast(ScalarKind kind, const AnyLazy& operand) {
  if (ir::ops::is_text_cast(detail::payload_type(operand), kind)) return checked_cast(kind, operand);
  if (!detail::payload_type(operand).is_logical() && detail::number_kind("cast", operand) == kind)
    return operand;
  return detail::broadcast(operand, [&](const ir::Expr& x) { return ir::ops::lifted_cast(kind, x); });
}

}  // namespace spotweld
