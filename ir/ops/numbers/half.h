// Half-precision floats. They are stored and converted, and computed with as f32s.
#pragma once

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// Whether `type` is an f32 or an f64.
inline bool is_wide_float(const Type& type) { return type.is_scalar() && is_float(type.scalar()); }
/// Whether it is one of those, or an f16.
inline bool is_real(const Type& type) { return type.is(LogicalKind::f16) || is_wide_float(type); }

/// The f32 of the same value.
Expr from_half(const Expr& half);

/// The f16 that is nearest to an f32 or an f64, with ties going to even.
Expr to_half(const Expr& number);

/// An f16's bits, with one pattern for all NaNs, and one for both zeros.
Expr canonical_half(const Expr& bits);

}  // namespace spotweld::ir::ops
