#pragma once

// The rows that have relatives are *candidates*. They are numbered from 0 in their order, in 31 bits.

#include <cstdint>

#include "ir/core/build.h"
#include "ir/ops/similarity/signing/signatures.h"

namespace spotweld::ir::ops {

/// Two numbers below 2^31 as an i64, which sorts by the first. A *pair* is an earlier candidate and a later.
inline Expr packed(const Expr& high, const Expr& low) {
  return cast(ScalarKind::i64, high) << 32 | cast(ScalarKind::i64, low);
}
inline Expr high_of(const Expr& both) { return both >> 32; }
inline Expr low_of(const Expr& both) { return both & INT32_MAX; }

/// The greatest of these has the highest score, and among equals the lowest number. All exceed -1.
inline Expr scored(const Expr& score, const Expr& number) { return packed(score, number ^ INT32_MAX); }
inline Expr number_of(const Expr& with_score) { return low_of(with_score) ^ INT32_MAX; }

class Candidates {
 public:
  /// `table` must outlive it, and what is built from it must lie in the scope of `names`.
  Candidates(const SignatureTable& table, const Expr& families, const Expr& bands, Names& names);

  [[nodiscard]] Expr count() const { return length(rows_); }
  [[nodiscard]] Expr row_of(const Expr& candidate) const;
  [[nodiscard]] Expr family_of(const Expr& candidate) const;
  /// In how many samples two candidates agree, as a u32.
  [[nodiscard]] Expr votes(const Expr& one, const Expr& other) const;
  /// The similarity that so many votes stand for.
  [[nodiscard]] Expr estimate(const Expr& votes) const;

  /// Vectors of i32 candidates, rising. Each family is one, and a large family also has its bands' buckets.
  [[nodiscard]] Expr buckets() const;
  /// How many of those are the families, or come from the first few bands.
  [[nodiscard]] Expr count_first_buckets() const;
  /// For each candidate, its *seats*: the i64 positions that it has among the members of all those buckets.
  /// One of which `is_wanted` is false gets none.
  [[nodiscard]] Expr seats(const UnaryFunction& is_wanted) const;
  /// The nearest member before a seat, in its bucket and up to `reach` places back, of which `is_wanted` is
  /// true. It is an i64, and -1 if there is none.
  [[nodiscard]] Expr nearest_before(const Expr& seat, std::int64_t reach,
                                    const UnaryFunction& is_wanted) const;

 private:
  [[nodiscard]] Expr find_members(const Expr& bands) const;

  const SignatureTable& table_;
  Expr families_;
  Expr rows_;
  Expr found_;    ///< {members, how many of them the first buckets have}.
  Expr members_;  ///< The buckets end to end, with the bits of each one's first member inverted.
};

}  // namespace spotweld::ir::ops
