#pragma once

// The first step of finding near-duplicates, which needs only signatures. A *family* is the rows that chains
// of similar candidates connect. A row can be a copy only of another in its family.

#include "ir/core/build.h"
#include "ir/ops/similarity/signing/signatures.h"

namespace spotweld::ir::ops {

/// For each row, the lowest of its family. In each bucket, a row is linked to the first, and to each in its
/// window, whose estimated similarity reaches the f64 `least`.
///
/// `shard` is {number, count}: only the buckets whose key leaves that remainder are searched. Joining the
/// families of all the shards gives those of {0, 1}.
Expr find_families(const SignatureTable& table, const Expr& least, const Expr& bands, const Expr& shard);

/// For each row that is the lowest of its family, how many rows that has. For the others, 0.
Expr family_sizes(const Expr& families);

/// The rows that are not alone in their family, rising.
Expr rows_with_relatives(const Expr& families);

}  // namespace spotweld::ir::ops
