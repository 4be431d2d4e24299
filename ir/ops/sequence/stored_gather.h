#pragma once

#include <optional>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// What `pick` makes of `vector` and `indices`, which must be the elements at those indices, or an error for
/// an index out of range. If `vector` views deferred inputs, which may lie in sources, and neither depends on
/// a parameter, this gives it as an input that reads only those elements. Otherwise it gives nothing.
std::optional<Expr> gather_stored(const Expr& vector, const Expr& indices, const BinaryFunction& pick);

}  // namespace spotweld::ir::ops
