#include "ir/ops/basic/simd.h"

#include <cstddef>
#include <string>
#include <utility>

namespace spotweld::ir::ops {

Expr broadcast(const Expr& scalar) {
  if (!scalar.type().is_scalar())
    type_error("broadcast", "the argument is " + scalar.type().to_string() + ", but must be a scalar");
  return let("lane", scalar, [](const Expr& lane) {
    return as(Type::simd(lane.type().scalar()), tuple(Exprs(kSimdLanes, lane)));
  });
}

Expr lane_by_lane(std::string_view operation, const Exprs& operands, const NaryFunction& function) {
  Names names;
  Exprs stored;
  for (const Expr& operand : operands) {
    if (!operand.type().is_simd()) {
      type_error(operation, "one operand is a simd value and another is " + operand.type().to_string() +
                                "\n  hint: broadcast makes a simd value of a scalar");
    }
    stored.push_back(names("lanes", as_stored(operand)));
  }
  Exprs lanes;
  for (std::size_t lane = 0; lane < kSimdLanes; ++lane) {
    Exprs scalars;
    for (const Expr& operand : stored) scalars.push_back(operand[lane]);
    lanes.push_back(function(scalars));
  }
  const Type type = Type::simd(lanes[0].type().scalar());
  return names.in(as(type, tuple(std::move(lanes))));
}

}  // namespace spotweld::ir::ops
