// Substrait's arithmetic, logarithms and rounding, with their options.

#include <algorithm>
#include <limits>

#include "bindings/substrait/scalar_functions.h"
#include "ir/analysis/constants.h"
#include "ir/core/logical_type.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/numbers/decimals.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/scalar/lifted.h"

namespace spotweld::substrait {
namespace {

using ir::Expr;
using ir::Exprs;
using ir::ops::call_on_values;

bool is_integer_type(const Type& type) { return type.is_scalar() && is_integer(type.scalar()); }
bool is_float_type(const Type& type) { return type.is_scalar() && is_float(type.scalar()); }

// The operands of arithmetic. Integers and floats are computed in the result's type.
Exprs operands_of(const FunctionCall& call) {
  Exprs values = promoted(call.values());
  const bool are_scalars =
      std::ranges::all_of(values, [](const Expr& x) { return x.type().non_null().is_scalar(); });
  if (call.type && (is_float_type(*call.type) || (are_scalars && is_integer_type(*call.type) &&
                                                  is_integer_type(values[0].type().non_null())))) {
    for (Expr& value : values) value = ir::ops::convert(value, *call.type);
  }
  return values;
}

// The same for a function that gives a float.
Exprs floats_of(const FunctionCall& call) {
  const Type type =
      call.type.value_or(call.arguments[0].type) == ScalarKind::f32 ? ScalarKind::f32 : ScalarKind::f64;
  Exprs values = call.values();
  for (Expr& value : values) value = ir::ops::convert(value, type);
  return values;
}

// `value`, unless `is_wrong`. Then the option's `choice` decides.
Expr guarded(const FunctionCall& call, const Expr& value, const Expr& is_wrong, std::string_view choice,
             std::string_view message) {
  const Expr is_right = ir::ops::lifted_unary(ir::UnaryOp::invert, is_wrong);
  if (choice == "NULL" || choice == "NONE") return ir::ops::valid_when(value, is_right);
  if (choice != "ERROR") return value;
  return ir::require(is_right, value,
                     {ErrorCode::invalid_value, std::string(call.name), std::string(message)});
}

// `function` of floats, which is outside its domain where it gives NaN of other numbers. Decimals have no
// NaN.
Expr within_domain(FunctionCall& call, std::string_view option, const ir::ops::NaryFunction& function) {
  call.option("rounding", {"TIE_TO_EVEN"});
  const bool is_strict = call.arguments[0].type.is(LogicalKind::decimal) && !call.has_option(option);
  const std::string_view choice = is_strict ? "ERROR" : call.option(option, {"NAN", "NULL", "NONE", "ERROR"});
  return ir::ops::propagate_nulls(floats_of(call), [&](const Exprs& x) {
    const Expr value = function(x);
    if (choice == "NAN") return value;
    const Expr is_wrong = ir::ops::is_nan(ir::ops::payload(value)) &
                          unary(ir::UnaryOp::invert, ir::ops::is_nan(x[0]) | ir::ops::is_nan(x.back()));
    return guarded(call, value, is_wrong, choice, "an argument is outside the function's domain");
  });
}

// `function`, which is infinite where its first argument is `pole`.
Expr logarithm(FunctionCall& call, std::int64_t pole, const ir::ops::NaryFunction& function) {
  const std::string_view at_zero = call.option("on_log_zero", {"MINUS_INFINITY", "NAN", "ERROR"});
  const Expr value = within_domain(call, "on_domain_error", function);
  if (at_zero == "MINUS_INFINITY") return value;
  return ir::ops::propagate_nulls({value, floats_of(call)[0]}, [&](const Exprs& two) {
    if (at_zero == "ERROR")
      return guarded(call, two[0], two[1] == pole, at_zero, "the logarithm of zero is not finite");
    return if_else(two[1] == pole,
                   cast(two[0].type().scalar(), ir::literal(std::numeric_limits<double>::quiet_NaN())),
                   two[0]);
  });
}

// The plan's type for a result of decimals, with no more digits than the result can need.
Type decimal_result(const FunctionCall& call) {
  const auto digits = [&](std::size_t i) {
    return ir::ops::common_exact_type(call[i].type().non_null(), Type::decimal(1, 1)).logical();
  };
  const auto places = [&](std::size_t i) {
    return call[i].type().non_null().is_logical() ? call[i].type().non_null().logical().scale : 0;
  };
  const int first = digits(0).precision - digits(0).scale;
  const int second = digits(1).precision - digits(1).scale;
  const LogicalType& given = call.type->logical();
  if (std::max(digits(0).precision, digits(1).precision) == ir::kMostDigits) return *call.type;
  const int whole = call.name == "multiply" ? first + second
                    : call.name == "divide" ? first + places(1)
                                            : std::max(first, second) + 1;
  const bool may_carry = given.scale < places(0) + places(1) && call.name == "multiply";
  return Type::decimal(
      std::clamp(whole + given.scale + (may_carry || call.name == "divide" ? 1 : 0), 1, given.precision),
      given.scale);
}

// `plain` is the operation that wraps, and `stem` ends the names of those that do not.
Expr arithmetic(FunctionCall& call, const Exprs& operands, std::string_view plain, std::string_view stem) {
  const std::string_view overflow = call.option("overflow", {"ERROR", "SILENT", "SATURATE"});
  call.option("rounding", {"TIE_TO_EVEN"});
  const auto all_are = [&](bool (*holds)(const Type&)) {
    return std::ranges::all_of(operands, [&](const Expr& x) { return holds(x.type().non_null()); });
  };
  if (operands.size() == 2 && call.type && call.type->is(LogicalKind::decimal) &&
      all_are(ir::ops::is_exact)) {
    const bool truncates = call.name == "divide" && call.is_datafusions();
    return operation("decimal_" + std::string(call.name),
                     {operands[0], operands[1], overflow == "SATURATE" ? "saturate" : "error",
                      truncates ? "truncate" : "half_away"},
                     decimal_result(call));
  }
  if (!all_are(is_integer_type) || overflow == "SILENT" || stem.empty())
    return call_on_values(plain, operands);
  return call_on_values((overflow == "ERROR" ? "checked" : "saturating") + std::string(stem), operands);
}

// Adding to a time may name the zone whose calendar counts.
Expr sum_or_difference(FunctionCall& call, std::string_view plain, std::string_view stem) {
  if (call.size() == 2) return arithmetic(call, operands_of(call), plain, stem);
  return operation(plain, {operation("convert_timezone", {call[0], call[2]}), call[1]});
}

// A literal divisor is compiled in, since the code then multiplies. One of zero may become null.
Exprs division_operands(const FunctionCall& call, bool gives_null) {
  Exprs two = operands_of(call);
  if (const std::optional<ir::Scalar> divisor = ir::known_scalar(two[1])) two[1] = ir::literal(*divisor);
  if (gives_null) two[1] = ir::ops::null_if(two[1], ir::ops::zero_of(two[1].type().non_null()));
  return two;
}

Expr unless_zero(const Expr& value, const Expr& divisor) {
  const Expr is_usable =
      ir::ops::lifted_binary(ir::BinaryOp::not_equal, divisor, ir::ops::zero_of(divisor.type()));
  return ir::require(is_usable, value, ir::failures::division());
}

Expr divide(FunctionCall& call) {
  if (!is_float_type(operands_of(call)[0].type().non_null())) {
    const std::string_view by_zero = call.option("on_division_by_zero", {"ERROR", "NULL", "NAN"});
    call.option("on_domain_error", {"ERROR", "NULL"});
    return arithmetic(call, division_operands(call, by_zero != "ERROR"), "/", "divide");
  }
  const std::string_view by_zero = call.option("on_division_by_zero", {"IEEE", "LIMIT", "NULL", "ERROR"});
  const std::string_view outside = call.option("on_domain_error", {"NAN", "NULL", "ERROR"});
  return ir::ops::propagate_nulls(division_operands(call, by_zero == "NULL"), [&](const Exprs& two) {
    const Expr plain = arithmetic(call, two, "/", "divide");
    const Expr quotient = by_zero == "ERROR" ? unless_zero(plain, two[1]) : plain;
    if (outside == "NAN") return quotient;
    return guarded(call, quotient, ir::ops::is_nan(quotient) & (two[1] != 0), outside,
                   "the quotient is not a number");
  });
}

Expr modulus(FunctionCall& call) {
  const Exprs operands = division_operands(call, call.option("on_domain_error", {"ERROR", "NULL"}) == "NULL");
  if (call.option("division_type", {"TRUNCATE", "FLOOR"}) == "TRUNCATE")
    return arithmetic(call, operands, "%", {});
  call.option("overflow", {"ERROR", "SILENT", "SATURATE"});
  return ir::ops::propagate_nulls(
      operands, [](const Exprs& two) { return unless_zero(call_on_values("floormod", two), two[1]); });
}

Expr power(FunctionCall& call) {
  if (is_integer_type(call.type.value_or(call.arguments[0].type)))
    return arithmetic(call, operands_of(call), "intpow", "pow");
  call.option("overflow", {"ERROR", "SILENT", "SATURATE"});
  return within_domain(call, "complex_number_result",
                       [](const Exprs& two) { return call_on_values("pow", two); });
}

Expr round(FunctionCall& call) {
  static const std::map<std::string_view, std::string_view> kModes = {
      {"TIE_AWAY_FROM_ZERO", "half_away"},
      {"TIE_TO_EVEN", "half_even"},
      {"TRUNCATE", "truncate"},
      {"CEILING", "ceil"},
      {"FLOOR", "floor"},
      {"AWAY_FROM_ZERO", "away"},
      {"TIE_DOWN", "half_down"},
      {"TIE_UP", "half_up"},
      {"TIE_TOWARDS_ZERO", "half_toward_zero"},
      {"TIE_TO_ODD", "half_odd"}};
  const std::string_view mode =
      call.option("rounding", {"TIE_AWAY_FROM_ZERO", "TIE_TO_EVEN", "TRUNCATE", "CEILING", "FLOOR",
                               "AWAY_FROM_ZERO", "TIE_DOWN", "TIE_UP", "TIE_TOWARDS_ZERO", "TIE_TO_ODD"});
  return operation("round", {call[0], call.size() == 2 ? call[1] : ir::integer(0), kModes.at(mode)});
}

using Renaming = std::pair<std::string_view, std::string_view>;

void add_arithmetic(ScalarFunctions& functions) {
  using Call = FunctionCall&;
  functions.add("add", 2, 3, [](Call call) { return sum_or_difference(call, "+", "add"); });
  functions.add("subtract", 2, 3, [](Call call) { return sum_or_difference(call, "-", "subtract"); });
  functions.add("multiply", 2, 2,
                [](Call call) { return arithmetic(call, operands_of(call), "*", "multiply"); });
  functions.add("divide", 2, 2, divide);
  functions.add("modulus", 2, 2, modulus);
  functions.add("power", 2, 2, power);
  functions.add("negate", 1, 1, [](Call call) { return arithmetic(call, operands_of(call), "-", "negate"); });
  functions.add("abs", 1, 1, [](Call call) { return arithmetic(call, operands_of(call), "abs", "abs"); });
  functions.add("factorial", 1, 1, [](Call call) {
    const bool saturates = call.option("overflow", {"ERROR", "SILENT", "SATURATE"}) == "SATURATE";
    return operation("factorial", {operands_of(call)[0], saturates ? "saturate" : "error"});
  });
  functions.add("round", 1, 2, round);
  for (const std::string_view name : {"floor", "ceil", "trunc", "sign"}) functions.add(name, 1, 1, name);
  functions.add("signum", 1, 1, "sign");
  for (const auto& [name, own] :
       {Renaming{"is_nan", "isnan"}, {"is_finite", "isfinite"}, {"is_infinite", "isinf"}})
    functions.add(name, 1, 1, own);
}

void add_bits(ScalarFunctions& functions) {
  functions.add("bitwise_not", 1, 1, "!");
  for (const Renaming& one : {Renaming{"bitwise_and", "&"}, {"bitwise_or", "|"}, {"bitwise_xor", "^"}}) {
    functions.add(one.first, 2, 2, [own = one.second](const FunctionCall& call) {
      return call_on_values(own, promoted(in_full(call.arguments)));
    });
  }
  for (const Renaming& one : {Renaming{"shift_left", "left_shift"},
                              {"shift_right", "right_shift"},
                              {"shift_right_unsigned", "right_shift_unsigned"},
                              {"bitwise_shift_left", "left_shift"},
                              {"bitwise_shift_right", "right_shift"}}) {
    functions.add(one.first, 2, 2, [own = one.second](const FunctionCall& call) {
      return operation(own, {call[0], ir::ops::convert(call[1], call.arguments[0].type)});
    });
  }
}

void add_real_functions(ScalarFunctions& functions) {
  const auto named = [](std::string_view own) {
    return [own](const Exprs& x) { return call_on_values(own, x); };
  };
  for (const std::string_view name :
       {"sqrt", "cbrt", "exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "asin", "acos", "atan", "asinh",
        "acosh", "atanh", "atan2", "radians", "degrees"}) {
    const std::size_t count = name == "atan2" ? 2 : 1;
    functions.add(name, count, count, [function = named(name)](FunctionCall& call) {
      return within_domain(call, "on_domain_error", function);
    });
  }
  for (const auto& [name, own] :
       {Renaming{"ln", "log"}, {"log2", "log2"}, {"log10", "log10"}, {"log1p", "log1p"}}) {
    functions.add(name, 1, 1, [function = named(own), pole = name == "log1p" ? -1 : 0](FunctionCall& call) {
      return logarithm(call, pole, function);
    });
  }
  // DataFusion may leave out a base of 10.
  functions.add("logb", 1, 2, [](FunctionCall& call) {
    return logarithm(call, 0,
                     [](const Exprs& x) { return call_on_values(x.size() == 1 ? "log10" : "logb", x); });
  });
}

}  // namespace

void add_number_functions(ScalarFunctions& functions) {
  add_arithmetic(functions);
  add_bits(functions);
  add_real_functions(functions);
}

}  // namespace spotweld::substrait
