#pragma once

// Builders as text has them: with Weld's arguments, with simd values, and with types yet to be inferred.

#include "ir/core/expr.h"
#include "ir/ops/basic/operation.h"
#include "ir/text/holes.h"

namespace spotweld::ir::text {

/// `value` coerced to `wanted`, where it can be. Each fills the other's holes.
Expr fitted(Holes& holes, const Expr& value, const Type& wanted);
ops::Fit fitting(Holes& holes);

Expr start_builder(Holes& holes, const Type& type, const Exprs& arguments);

}  // namespace spotweld::ir::text
