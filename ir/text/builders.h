#pragma once

// Builders as text has them: with Weld's arguments, with simd values, and with types yet to be inferred.

#include "ir/core/expr.h"
#include "ir/text/holes.h"

namespace spotweld::ir::text {

/// `value` coerced to `wanted`, where it can be. Each fills the other's holes.
Expr fitted(Holes& holes, const Expr& value, const Type& wanted);

Expr start_builder(Holes& holes, const Type& type, const Exprs& arguments);

/// Merges a simd value lane by lane, unless the builder takes it whole.
Expr merge_into(Holes& holes, const Expr& builder, const Expr& value);

}  // namespace spotweld::ir::text
