#include "ir/ops/scalar/exact_constants.h"

#include <array>
#include <string>

#include <fmt/format.h>

#include "ir/analysis/constants.h"
#include "ir/interpreter/interpreter.h"
#include "ir/ops/scalar/conversion.h"

namespace spotweld::ir::ops {

Scalar fit_number(std::string_view operation, Scalar number, ScalarKind kind) {
  if (fits(number, kind)) return ir::convert(number, kind);
  throw Error(ErrorCode::invalid_value, std::string(operation),
              fmt::format("{} does not fit {}", to_string(number), name_of(kind)));
}

Constant fit_constant(const Constant& constant, const Type& type) {
  const Expr x = variable("x", constant.type);
  const Expr converted = convert(x, type, Rounding::refused);
  return {interpret(Lambda{{x}, converted}, std::array{constant.value}), converted.type()};
}

}  // namespace spotweld::ir::ops
