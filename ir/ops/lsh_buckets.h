#pragma once

// Comparing the rows in LSH's buckets. A *member* is a row in one of its buckets. A list of members has each
// bucket as one run.

#include <cstdint>

#include "ir/build.h"
#include "ir/ops/signatures.h"

namespace spotweld::ir::ops {

/// The fields of a member: its bucket's u64 key, and its i64 row.
enum Member : std::uint8_t { kKey, kRow };

inline Expr bucket_of(const Expr& member) { return member[kKey]; }

/// Sorts members into buckets, within which they keep their order, and leaves out those that are alone.
Expr shared_buckets(const Expr& members);

/// {earlier row, later row} for every two members of a bucket.
Expr all_pairs(const Expr& members);

/// `groups`, or a forest, as `join_groups` has them, once all rows of a bucket that are at least `threshold`
/// similar are in one.
Expr join_similar(const Expr& groups, const Expr& members, const SignatureTable& table,
                  const Expr& threshold);

/// Finds the members that may be that similar to a row of another group in their bucket, since enough of
/// their words occur in such rows. Each group must be one run of its bucket. For those outside their bucket's
/// first group, it gives {position, whether enough of their words occur in that first group}.
Expr sift_members(const Expr& groups, const Expr& members, const SignatureTable& table,
                  const Expr& threshold);

}  // namespace spotweld::ir::ops
