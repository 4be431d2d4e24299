#pragma once

// How code reads the arrays that are bound outside it.

#include <vector>

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Whether `code` can fail other than by an unchecked index. If it cannot, it may run any number of times and
/// in any order, since no error will name a position.
bool may_fail_itself(const ir::Expr& code);

/// The array that `value` is, if it cannot fail itself and its extents are atoms.
const ir::Tabulate* movable_array(const ir::Expr& value);

struct Accesses {
  std::vector<const ir::Index*> reads;  ///< The unchecked ones.
  bool repeats = false;                 ///< Whether one of those may read an element more than once.
  bool escapes = false;                 ///< Whether the variable is used in any other way.

  /// Whether each use is a read of `array` by its own extents.
  [[nodiscard]] bool fit(const ir::Tabulate& array) const;
};

/// For each variable of a vector that `code` uses. They point into `code`.
ir::ExprMap<Accesses> find_accesses(const ir::Expr& code);

/// A copy of the code of the element at `indices`. With fewer indices than axes, it is the array of the
/// others.
ir::Expr element_at(const ir::Tabulate& array, const ir::Exprs& indices);

}  // namespace spotweld::compiler
