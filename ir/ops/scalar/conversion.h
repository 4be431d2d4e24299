// Converting between types by value.
#pragma once

#include <optional>

#include "ir/ops/numbers/attempt.h"

namespace spotweld::ir::ops {

/// The type in which two values meet, of which one at least is logical and neither is nullable.
std::optional<Type> common_logical_type(const Type& left, const Type& right);

/// `value` as a `type`, field by field and element by element. What does not fit is an error, or with
/// `OnOverflow::null` a null in its place. Floats always round. A null stays one, whether or not `type` is
/// nullable. Throws a type error if such types do not convert.
Expr convert(const Expr& value, const Type& type, Rounding rounding = Rounding::allowed,
             OnOverflow on_overflow = OnOverflow::fail);

/// `value` as the key of `type` that equals it, or null if none does. Only logical types, and what stands
/// beside them, are converted.
Expr as_key_of(const Expr& value, const Type& type);

/// Whether what stores the logical atom `value` is within its type: a decimal's digits, a category's position
/// or a time of day.
Expr is_well_formed(const Expr& value);

/// The numbers that store a logical value.
Expr storage(const Expr& value);

}  // namespace spotweld::ir::ops
