// Integer arithmetic that stops at the ends of its type.

#include <string>
#include <string_view>

#include <fmt/format.h>

#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/scalar/checked.h"
#include "ir/ops/scalar/literals.h"

namespace spotweld::ir::ops {
namespace {

// The identities of `max` and `min` are a type's ends.
Expr or_nearest_end(const Expr& attempt, const Expr& is_below) {
  const ScalarKind kind = attempt.type().non_null().scalar();
  return if_else(
      is_valid(attempt), payload(attempt),
      if_else(is_below, literal(identity(BinaryOp::max, kind)), literal(identity(BinaryOp::min, kind))));
}

Expr saturated_binary(BinaryOp op, const Expr& x, const Expr& y) {
  const Expr is_below = op == BinaryOp::add        ? y < 0
                        : op == BinaryOp::subtract ? y > 0
                        : op == BinaryOp::pow      ? (x < 0) & ((y & 1) != 0)
                                                   : (x < 0) != (y < 0);
  const Expr operand = op == BinaryOp::divide ? require(y != 0, y, failures::division()) : y;
  return or_nearest_end(checked_binary(op, x, operand, OnOverflow::null), is_below);
}

Expr saturated_cast(const Call& a) {
  expect_integer("saturatingcast", "the result", *a.type);
  const ScalarKind kind = a.type->scalar();
  if (!a[0].type().non_null().is_scalar())
    type_error("saturatingcast", "takes a scalar, not " + a[0].type().to_string());
  return propagate_nulls(a.values, [&](const Exprs& one) {
    if (!is_integer(one[0].type().scalar())) return cast(kind, one[0]);
    return or_nearest_end(checked_cast(kind, one[0], OnOverflow::null), one[0] < 0);
  });
}

}  // namespace

void declare_saturating(Operations& operations) {
  const auto summary = [](std::string_view value) {
    return fmt::format("{}, or the nearest integer that its type holds", value);
  };
  const auto add = [&](std::string_view signature, std::string_view value, const NaryFunction& build) {
    const std::string name = fmt::format("saturating{}", signature.substr(0, signature.find('(')));
    operations.add(fmt::format("saturating{}", signature), summary(value), [=](const Call& a) {
      for (const Expr& operand : a.values) expect_integer(name, "an operand", operand.type().non_null());
      if (a[0].type().non_null() != a.values.back().type().non_null())
        type_error(name, "takes operands of one type; cast one to the other's");
      return propagate_nulls(a.values, build);
    });
  };
  const auto add_binary = [&](std::string_view signature, std::string_view value, BinaryOp op) {
    add(signature, value, [op](const Exprs& x) { return saturated_binary(op, x[0], x[1]); });
    operations.all.back().literal_role = Role::operand;
  };
  add_binary("add(x, y)", "`x + y`", BinaryOp::add);
  add_binary("subtract(x, y)", "`x - y`", BinaryOp::subtract);
  add_binary("multiply(x, y)", "`x * y`", BinaryOp::multiply);
  add_binary("divide(x, y)", "`x / y`", BinaryOp::divide);
  add_binary("pow(x, y)", "`intpow(x, y)`", BinaryOp::pow);
  add("negate(x)", "`-x`",
      [](const Exprs& x) { return or_nearest_end(checked_negate(x[0], OnOverflow::null), x[0] > 0); });
  add("abs(x)", "`abs(x)`",
      [](const Exprs& x) { return or_nearest_end(checked_abs(x[0], OnOverflow::null), literal(false)); });
  operations.add("saturatingcast[T](x)", summary("A number as the integer type `T`"), saturated_cast);
}

}  // namespace spotweld::ir::ops
