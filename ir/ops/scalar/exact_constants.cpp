#include "ir/ops/scalar/exact_constants.h"

#include <array>
#include <cmath>
#include <string>

#include <fmt/format.h>

#include "ir/interpreter/interpreter.h"
#include "ir/ops/scalar/conversion.h"

namespace spotweld::ir::ops {

bool number_fits(Scalar number, ScalarKind kind) {
  const Scalar converted = ir::convert(number, kind);
  const auto given = ir::convert(number, ScalarKind::f64).as<double>();
  const auto found = ir::convert(converted, ScalarKind::f64).as<double>();
  if (is_float(kind)) return std::isinf(found) == std::isinf(given);
  // The greatest 64-bit integers round to these, which lie beyond them.
  if (is_float(number.kind) && given >= (kind == ScalarKind::i64 ? 0x1p63 : 0x1p64)) return false;
  return ir::convert(converted, number.kind) == number && found == given;
}

Scalar fit_number(std::string_view operation, Scalar number, ScalarKind kind) {
  if (number_fits(number, kind)) return ir::convert(number, kind);
  throw Error(ErrorCode::invalid_value, std::string(operation),
              fmt::format("{} does not fit {}", to_string(number), name_of(kind)));
}

Constant fit_constant(const Constant& constant, const Type& type) {
  const Expr x = variable("x", constant.type);
  const Expr converted = convert(x, type, Rounding::refused);
  return {interpret(Lambda{{x}, converted}, std::array{constant.value}), converted.type()};
}

}  // namespace spotweld::ir::ops
