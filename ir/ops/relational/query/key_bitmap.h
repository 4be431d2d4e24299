#pragma once

// A bitmap of the integer keys of a join's table. It removes most rows of the other side that have no match,
// as early as a filter could, and so before they are joined with others or grouped. If the keys span a narrow
// range, it also takes the place of a hash table.

#include "ir/ops/relational/query/pipeline.h"

namespace spotweld::ir::ops {

/// Whether two keys are integers, or times, of one type.
bool fits_bitmap(const Expr& built, const Expr& sought);

/// A null key sets no bit. The payload of one that is sought counts as any other value.
class KeyBitmap {
 public:
  /// The widest range of keys for which it can be exact.
  static constexpr std::int64_t kWidestSpan = std::int64_t{1} << 26U;

  /// `key` reads symbols of `rows`, which is indexable. If the bitmap `is_for_ranks`, it is as large as being
  /// exact demands, and otherwise it has about a word for each key.
  KeyBitmap(const Pipeline& rows, const Expr& key, bool is_for_ranks, Names& names);

  /// Whether no two keys of its range share a bit.
  [[nodiscard]] const Expr& is_exact() const { return *is_exact_; }
  /// True of each key, and if the bitmap is exact of nothing else.
  [[nodiscard]] Expr may_hold(const Expr& sought) const;

  // These need a bitmap for ranks that is exact.
  /// How many distinct keys there are.
  [[nodiscard]] Expr count() const;
  /// How many of them are less than `sought`, or -1 if that is none of them.
  [[nodiscard]] Expr rank(const Expr& sought) const;

 private:
  [[nodiscard]] Expr offset_of(const Expr& key) const;
  [[nodiscard]] Expr word_at(const Expr& offset) const;

  std::optional<Expr> low_;
  std::optional<Expr> span_;  ///< The greatest offset.
  std::optional<Expr> mask_;
  std::optional<Expr> is_exact_;
  std::optional<Expr> words_;
  std::optional<Expr> counts_;  ///< Of the bits up to the end of each word.
};

}  // namespace spotweld::ir::ops
