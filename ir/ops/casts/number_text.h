// Bools and numbers to and from text, in DuckDB's spelling. Operands are atoms, and results lazy graphs.
#pragma once

#include "ir/ops/casts/text_reader.h"

namespace spotweld::ir::ops {

/// Whether `type` is a scalar, a decimal, an i128 or a half.
bool is_spelled_as_number(const Type& type);

/// Gives a vec[u8].
Expr number_to_text(const Expr& number);
Parsed number_from_text(const Expr& bytes, const Type& type);

}  // namespace spotweld::ir::ops
