#pragma once

// The rows that agree in a band form a *bucket*. lsh_bands.h says what bands are.

#include <cstdint>

#include "ir/core/build.h"
#include "ir/ops/similarity/signing/signatures.h"

namespace spotweld::ir::ops {

/// A row is compared with this many rows before it in a bucket, and with a few others. The bound keeps the
/// time linear: a larger bucket holds either copies, or boilerplate whose true copies also meet in a small
/// one.
inline constexpr std::int64_t kBucketWindow = 8;

/// In a count of bands, it comes first and stands for the whole signature.
inline constexpr std::int64_t kWholeBand = -1;

/// `bands`, or an error of `operation` if they do not fit the signatures.
Expr checked_bands(const std::string& operation, const SignatureTable& table, const Expr& bands);

/// The u64 key of one band of a row. It is a format: version 1 in docs/formats.md.
Expr band_key(const SignatureTable& table, const Expr& row, const Expr& bands, const Expr& band);
/// The same for all of its words.
Expr whole_key(const SignatureTable& table, const Expr& row);

/// The fields of a *member*, which is a row in a bucket: how many come before it there, and the row.
enum Member : std::uint8_t { kRank, kRow };

/// The members of all the buckets that have two or more, given {u64 key, i64 row} pairs. Each bucket is
/// one run, in which the rows keep their order.
Expr shared_buckets(const Expr& pairs);

}  // namespace spotweld::ir::ops
