#pragma once

// Integers of any type as the i64s that index and count.

#include <string_view>

#include "ir/core/expr.h"

namespace spotweld::ir::ops {

/// An integer of any type as the nearest i64. SIZE_MAX is a common way to say "to the end", so it must not
/// wrap.
Expr saturated_i64(const Expr& x);

/// The same, or a type error about `operation` and `role` if `number` is no integer.
Expr as_index(std::string_view operation, std::string_view role, const Expr& number);

}  // namespace spotweld::ir::ops
