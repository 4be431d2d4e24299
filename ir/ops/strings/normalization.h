#pragma once

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// The symbols, as unicode_tables.h has them, of a vec[u8] after NFKC and then case folding, with a space
/// before and after. A byte that is not part of valid UTF-8 is the letter U+DC00 plus that byte.
Expr folded_symbols(const Expr& bytes);

}  // namespace spotweld::ir::ops
