// The casts that a user asks for: those of scalar/conversion.h, and those to and from text.
#pragma once

#include "ir/core/build.h"
#include "ir/ops/numbers/on_overflow.h"

namespace spotweld::ir::ops {

/// Whether such a cast writes or reads text, in DuckDB's spelling. Either type may be nullable.
bool is_text_cast(const Type& from, const Type& to);

/// `value` as a string, a number or a logical type. What does not fit, or is no such value, is an error or a
/// null. A null gives null. It gives a tree.
Expr cast_value(const Expr& value, const Type& type, OnOverflow on_overflow = OnOverflow::fail);

}  // namespace spotweld::ir::ops
