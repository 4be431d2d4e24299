#pragma once

#include "ir/build.h"

namespace spotweld::ir::ops {

/// For each of a vector of texts, the u32 hash of each run of `size` words, or of characters. A text is a
/// string or a vector of bytes, and a null one is empty. `size` is an i64 of 1 or more. The hashes are a
/// format: version 1 in docs/formats.md.
Expr shingles(const Expr& texts, const Expr& size, bool of_characters);

}  // namespace spotweld::ir::ops
