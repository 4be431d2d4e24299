#pragma once

// Locality-sensitive hashing of signatures. lsh_bands.h says what bands are. An empty row is in no band.

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// For each row, a vector with the u64 key of each band.
Expr band_keys(const Expr& signatures, const Expr& bands);

/// The sorted {lower row, higher row} pairs that share a band. A row that repeats an earlier one's signature
/// is paired only with the first that has it.
Expr lsh_candidates(const Expr& signatures, const Expr& bands);

}  // namespace spotweld::ir::ops
