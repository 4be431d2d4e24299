// Giving a constant another type, as a graph is built, without changing its value.
#pragma once

#include <string_view>

#include "ir/ops/scalar/literals.h"

namespace spotweld::ir::ops {

/// Throws, in the name of `operation`, unless the number `fits`.
Scalar fit_number(std::string_view operation, Scalar number, ScalarKind kind);

/// A flat value as another type, with no rounding.
Constant fit_constant(const Constant& constant, const Type& type);

}  // namespace spotweld::ir::ops
