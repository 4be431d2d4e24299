#pragma once

// The conversions that need no cast, at any depth: T to T?, a struct without names to one with them, and
// those to the `common_logical_type`.

#include <optional>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// The least type to which both coerce, if there is one.
std::optional<Type> common_type(const Type& left, const Type& right);

/// `value` as a `type`. If it does not coerce to that, `value` itself, for its reader to refuse in its own
/// words. Only making a vector's elements or a dictionary's values nullable costs a loop.
Expr coerce(const Expr& value, const Type& type);

/// `values` coerced to their common type, or as they are if they have none.
Exprs unify(Exprs values);

/// `value`, or else `fallback`, which is evaluated only then. It is nullable only if `fallback` is.
Expr coalesce(const Expr& value, const Expr& fallback);

}  // namespace spotweld::ir::ops
