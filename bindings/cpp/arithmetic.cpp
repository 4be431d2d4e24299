#include <fmt/format.h>

#include <spotweld/arithmetic.h>

#include "bindings/cpp/access.h"
#include "ir/ops/sequences.h"

namespace spotweld {
namespace detail {
namespace {

using ir::Expr;
using ir::Exprs;

const Type& number_type(const Type& type) { return type.is_vector() ? type.element() : type; }

ScalarKind number_kind(std::string_view operation, const AnyLazy& operand) {
  const Type& type = number_type(operand.type());
  if (!type.is_scalar())
    ir::type_error(operation, "takes numbers, or arrays of numbers, not " + operand.type().to_string());
  return type.scalar();
}

/// Applies `function` to the operands, or if some are vectors, to each of their positions.
AnyLazy broadcast(Exprs operands, const std::function<Expr(const Exprs&)>& function) {
  Exprs vectors;
  std::ranges::copy_if(operands, std::back_inserter(vectors),
                       [](const Expr& operand) { return operand.type().is_vector(); });
  if (vectors.empty()) return wrap(function(operands));
  return wrap(ir::ops::map(vectors.size() == 1 ? vectors[0] : ir::zip(vectors), [&](const Expr& element) {
    std::size_t next = 0;
    for (Expr& operand : operands) {
      if (operand.type().is_vector()) operand = vectors.size() == 1 ? element : ir::field(element, next++);
    }
    return function(operands);
  }));
}

ScalarKind promote(std::string_view operation, const Argument& left, const Argument& right) {
  const OperandKind first{number_kind(operation, left.value), left.is_plain};
  const OperandKind second{number_kind(operation, right.value), right.is_plain};
  if (const auto kind = common_kind(first, second)) return *kind;
  ir::type_error(operation, fmt::format("no type holds both {} and {}; cast one", name_of(first.kind),
                                        name_of(second.kind)));
}

// A lazy operand is cast later, element by element.
Expr operand_for(std::string_view operation, const Argument& argument, ScalarKind kind) {
  const auto number = argument.is_plain ? held_data(argument.value) : std::nullopt;
  return unwrap(number ? AnyLazy(convert_number(operation, *number, kind)) : argument.value);
}

bool fits(ir::Scalar number, ScalarKind kind) {
  const ir::Scalar converted = convert(number, kind);
  return is_float(kind) || (convert(converted, number.kind) == number &&
                            convert(converted, ScalarKind::f64) == convert(number, ScalarKind::f64));
}

// A comparison can be answered even if a C++ number lies outside the other side's type.
ScalarKind comparison_kind(const Argument& left, const Argument& right, ScalarKind common) {
  const auto number =
      left.is_plain || right.is_plain ? held_data(left.is_plain ? left.value : right.value) : std::nullopt;
  return number && size_of(common) < 8 && !fits(unwrap(*number).scalar(), common) ? ScalarKind::i64 : common;
}

ScalarKind float_kind(ScalarKind kind) { return is_integer(kind) ? ScalarKind::f64 : kind; }

}  // namespace

Value convert_number(std::string_view operation, const Value& number, ScalarKind kind) {
  const ir::Scalar given = unwrap(number).scalar();
  if (!fits(given, kind)) {
    throw Error(ErrorCode::invalid_value, std::string(operation),
                fmt::format("{} does not fit {}", to_string(given), name_of(kind)));
  }
  return wrap(convert(given, kind), kind);
}

AnyLazy unary(std::string_view name, const AnyLazy& operand) {
  const ir::UnaryOp op = name == "~" ? ir::UnaryOp::invert : ir::find_unary(name).value();
  const ScalarKind given = number_kind(name, operand);
  if (name == "!" && given != ScalarKind::boolean)
    ir::type_error(name, fmt::format("takes bool, not {}", name_of(given)));
  const ScalarKind kind = accepts(op, given) ? given : float_kind(given);
  return broadcast({unwrap(operand)}, [&](const Exprs& x) { return ir::unary(op, ir::cast(kind, x[0])); });
}

AnyLazy binary(std::string_view name, const Argument& left, const Argument& right) {
  const std::optional<ir::BinaryOp> op = ir::find_binary(name);
  ScalarKind kind = promote(name, left, right);
  if (op == ir::BinaryOp::pow) kind = float_kind(kind);
  if (op && is_comparison(*op)) kind = comparison_kind(left, right, kind);
  if (!op && kind != ScalarKind::boolean)
    ir::type_error(name, fmt::format("takes bool, not {}", name_of(kind)));
  return broadcast({operand_for(name, left, kind), operand_for(name, right, kind)}, [&](const Exprs& x) {
    if (op) return ir::binary(*op, ir::cast(kind, x[0]), ir::cast(kind, x[1]));
    return name == "&&" ? ir::logical_and(x[0], x[1]) : ir::logical_or(x[0], x[1]);
  });
}

AnyLazy if_else(const AnyLazy& condition, const Argument& on_true, const Argument& on_false) {
  Exprs operands = {unwrap(condition), unwrap(on_true.value), unwrap(on_false.value)};
  std::optional<ScalarKind> kind;
  if (number_type(on_true.value.type()).is_scalar() && number_type(on_false.value.type()).is_scalar()) {
    kind = promote("if_else", on_true, on_false);
    operands = {operands[0], operand_for("if_else", on_true, *kind), operand_for("if_else", on_false, *kind)};
  }
  const auto side = [&](const Expr& x) { return kind ? unwrap(spotweld::cast(*kind, wrap(x))) : x; };
  const auto choose = [&](const Exprs& x) { return ir::if_else(x[0], side(x[1]), side(x[2])); };
  const bool picks_whole =
      !condition.type().is_vector() && operands[1].type().is_vector() == operands[2].type().is_vector();
  return picks_whole ? wrap(choose(operands)) : broadcast(operands, choose);
}

}  // namespace detail

AnyLazy cast(ScalarKind kind, const AnyLazy& operand) {
  if (detail::number_kind("cast", operand) == kind) return operand;
  return detail::broadcast({detail::unwrap(operand)},
                           [&](const ir::Exprs& x) { return ir::cast(kind, x[0]); });
}

}  // namespace spotweld
