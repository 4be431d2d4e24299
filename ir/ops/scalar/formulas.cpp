#include "ir/ops/scalar/formulas.h"

#include <limits>

#include <fmt/format.h>

#include "ir/core/typing.h"
#include "ir/ops/basic/nulls.h"

namespace spotweld::ir::ops::formulas {

Expr on_scalars(std::string_view operation, Domain domain, const Exprs& operands, Formula formula) {
  const Type& type = operands.front().type().non_null();
  if (type != operands.back().type().non_null()) {
    type_error(operation,
               fmt::format("takes operands of one type, not {} and {}", operands.front().type().to_string(),
                           operands.back().type().to_string()));
  }
  const bool has_floats = type.is_scalar() && is_float(type.scalar());
  const bool has_integers = type.is_scalar() && is_integer(type.scalar());
  const bool is_taken = domain == Domain::scalars ? type.is_scalar()
                                                  : (has_floats && domain != Domain::integers) ||
                                                        (has_integers && domain != Domain::floats);
  if (!is_taken) type_error(operation, "does not take " + type.to_string());
  return propagate_nulls(operands, [&](const Exprs& atoms) { return formula(atoms.front(), atoms.back()); });
}

Expr like(const Expr& x, double number) { return cast(x.type().scalar(), literal(number)); }
Expr infinity(const Expr& x) { return like(x, std::numeric_limits<double>::infinity()); }
Expr whole(const Expr& x) { return like(x, x.type() == ScalarKind::f32 ? 0x1p23 : 0x1p52); }
Expr magnitude(const Expr& x) { return unary(UnaryOp::abs, x); }

}  // namespace spotweld::ir::ops::formulas
