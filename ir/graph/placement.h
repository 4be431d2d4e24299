#pragma once

// Which nodes of a lazy graph are computed in a scope itself, and which are left to its branches and
// functions.

#include <functional>

#include "ir/core/traverse.h"

namespace spotweld::ir {

struct Placement {
  bool is_here = false;         ///< Whether the scope itself computes it.
  bool is_from_inside = false;  ///< Whether a branch or a function reads it.
  int uses = 0;                 ///< How often it is an operand.
};

struct Scope {
  /// Its nodes that are not bound further out, children first. The last is its value.
  const Exprs& nodes;
  /// Whether a node reads no parameter of a function inside the scope.
  std::function<bool(const Expr&)> is_closed;
  /// What a `let` gave a name to, for that name. Any other node gives itself.
  Rewrite resolve;
  /// Whether cheap nodes that cannot fail should leave their branches, so that those nest no deeper.
  bool flattens = false;
};

/// A node is computed in the scope if every path through the scope needs it, or if it cannot fail and would
/// otherwise be repeated. A vector or a loop also leaves a function whose parameters it does not read, unless
/// it may fail and was written under a condition.
ExprMap<Placement> find_placements(const Scope& scope);

}  // namespace spotweld::ir
