#pragma once

#include <string_view>

#include "ir/ops/basic/nulls.h"

namespace spotweld::ir::ops {

/// A simd value with `scalar` in every lane.
Expr broadcast(const Expr& scalar);

/// The simd value of what `function` makes of each lane of the operands. One that is not a simd value is an
/// error of `operation`.
Expr lane_by_lane(std::string_view operation, const Exprs& operands, const NaryFunction& function);

}  // namespace spotweld::ir::ops
