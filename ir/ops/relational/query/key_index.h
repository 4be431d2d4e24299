#pragma once

// Numbering the distinct keys of a join's table.

#include <optional>

#include "ir/ops/relational/query/key_bitmap.h"

namespace spotweld::ir::ops {

/// One side's keys as one value. A row that is not valid matches nothing.
struct TableKey {
  /// The same over the variables of `rows`, if this reads its symbols.
  [[nodiscard]] TableKey in(const Pipeline& rows) const;
  /// `then` if the row is valid.
  [[nodiscard]] Expr if_valid(const Expr& then, const Expr& otherwise) const;

  Expr value;
  std::optional<Expr> is_valid;
};

class KeyIndex {
 public:
  /// `key` reads symbols of `rows`. A hash table is made unless there is a `bitmap` for ranks that is exact.
  KeyIndex(const Pipeline& rows, const TableKey& key, std::optional<KeyBitmap> bitmap, Names& names);

  /// If not, keys are numbered as first seen.
  [[nodiscard]] bool may_use_ranks() const { return bitmap_.has_value(); }
  [[nodiscard]] const Expr& count() const { return *count_; }
  /// The key's number, or -1.
  [[nodiscard]] Expr find(const TableKey& sought) const;
  [[nodiscard]] Expr contains(const TableKey& sought) const;

 private:
  std::optional<KeyBitmap> bitmap_;
  std::optional<Expr> dictionary_;
  std::optional<Expr> count_;
};

}  // namespace spotweld::ir::ops
