#pragma once

#include <cstdint>

#include "ir/data/value.h"
#include "ir/ops/sparse/accumulate.h"

namespace spotweld::ir::ops {

/// Divides a matrix's rows into buckets of neighbours, so that staged entries can be scattered a few buckets
/// at a time. A *bucketed* entry is a staged one whose row has lost the high byte of its halves, if it had
/// one.
class RowBuckets {
 public:
  /// `rows` must be built.
  explicit RowBuckets(const Axis& rows);

  [[nodiscard]] std::int64_t count() const { return rows_ == 0 ? 0 : ((rows_ - 1) >> shift_) + 1; }
  /// Past the last bucket, it is the number of rows.
  [[nodiscard]] std::int64_t first_row(std::int64_t bucket) const;
  /// How many buckets `scatter` can take.
  [[nodiscard]] std::int64_t most_at_once() const;

  /// Whether staged entries come bucket after bucket.
  [[nodiscard]] Expr are_in_order(const Expr& staged) const;
  /// For such entries, where each bucket starts, and then their number.
  [[nodiscard]] Expr starts(const Expr& staged) const;
  /// The same entries as bucketed ones, with no copy.
  [[nodiscard]] Chunk bucketed(Chunk staged) const;
  /// For any staged entries, a vector of bucketed ones for each bucket.
  [[nodiscard]] Expr partition(const Expr& staged) const;

  [[nodiscard]] Type bucketed_type(const Type& staged) const;
  /// The rows of the buckets from `first` up to `end` of a matrix of `shape`, given their bucketed entries.
  [[nodiscard]] Expr scatter(const Expr& entries, std::int64_t first, std::int64_t end,
                             const MatrixShape& shape) const;

 private:
  [[nodiscard]] UnaryFunction bucket_function() const;

  std::int64_t rows_;
  std::int64_t shift_;  ///< A bucket has 2 to this many rows.
  bool has_halves_;
};

}  // namespace spotweld::ir::ops
