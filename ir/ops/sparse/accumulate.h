#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "ir/ops/sparse/scatter_csr.h"

namespace spotweld::ir::ops {

/// Evaluates a graph, and gives an input that holds the result.
using Persist = std::function<Expr(const Expr&)>;

/// The ids that name a matrix's rows, or its columns.
class Axis {
 public:
  /// `ids` is a vector or an index. The integers from 0 up, as `iota` gives them, need no table.
  Axis(std::string noun, const Expr& ids);

  [[nodiscard]] Expr size() const;
  /// The type that holds a position in a matrix, as far as is known now.
  [[nodiscard]] ScalarKind index_kind() const { return index_kind_; }
  /// The position of `id`. If it is not there, that is -1 if `may_be_absent`, and otherwise an error.
  [[nodiscard]] Expr position(const Expr& id, bool may_be_absent) const;

  /// The same axis, with its index built.
  [[nodiscard]] Axis built(const Persist& persist) const;
  /// The size of an axis that is built.
  [[nodiscard]] std::int64_t count() const;
  /// A position on an axis that is built, in the fewest bytes: an integer, or its {u16, u8} halves.
  [[nodiscard]] Expr narrowed(const Expr& position) const;

 private:
  std::string noun_;
  Expr index_;  ///< A dictionary, or the number of ids that count from 0.
  ScalarKind index_kind_;
};

/// Turns entries of {row id, column id, value} into a matrix.
struct Accumulation {
  Axis rows;
  Axis columns;
  /// Whether an entry with an id that is not on its axis is left out. Otherwise it is an error.
  bool drops_missing = false;

  [[nodiscard]] MatrixShape shape() const;
  /// The matrix, which reads `entries` twice.
  [[nodiscard]] Expr matrix(const Expr& entries) const;

  // For entries that come in chunks.

  /// The same, with both axes built.
  [[nodiscard]] Accumulation built(const Persist& persist) const;
  /// An input that holds {row, column, value} for `entries`, in the least memory. The axes must be built.
  [[nodiscard]] Expr stage(const Expr& entries, const Persist& persist) const;
  /// The type of such an entry.
  [[nodiscard]] Type staged_type(ScalarKind value) const;
  /// The entries of such inputs, end to end and with no copy. There may be none.
  [[nodiscard]] Expr join(std::span<const Expr> staged, ScalarKind value) const;
};

/// The integer that a narrowed position stands for.
Expr widened(const Expr& position);

/// Throws a type error unless `entries` is a vector of {id, id, scalar}. Gives the scalars' type.
ScalarKind value_kind_of(const Expr& entries);

}  // namespace spotweld::ir::ops
