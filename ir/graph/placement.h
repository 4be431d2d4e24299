#pragma once

// Which nodes of a lazy graph are computed in a scope itself, and which are left to its branches and
// functions.

#include <algorithm>
#include <cstdint>
#include <functional>

#include "ir/core/traverse.h"

namespace spotweld::ir {

/// Whether it is a vector or a dictionary, or what a loop has built.
inline bool is_bulky(const Expr& node) { return !is_flat(node.type()) || node.as<Result>() != nullptr; }

/// Builders and ranges stay where they are used.
inline bool can_have_name(const Expr& node) {
  return !holds_builder(node.type()) && node.as<Range>() == nullptr;
}

/// The paths that lead from a scope to a node through its functions and branches.
struct Paths {
  std::uint64_t function_began = 0;  ///< If a path enters a function first, when its parameters were made.
  std::uint64_t own_guards_began =
      0;                      ///< The same, of paths whose branches were all written in the function.
  bool is_unguarded = false;  ///< Whether such a path enters no branch.

  /// The path that starts at a lambda of `node`, which the scope itself computes.
  static Paths first_into(const Expr& node, const Lambda& lambda);
  /// These paths, once they have entered a lambda of `node`.
  [[nodiscard]] Paths through(const Expr& node) const;
  /// Whether a closed node at their end leaves its function. key.cpp records the ages that this compares.
  [[nodiscard]] bool let_out(const Expr& node, const Traits& traits) const;

  void add(const Paths& more) {
    function_began = std::max(function_began, more.function_began);
    own_guards_began = std::max(own_guards_began, more.own_guards_began);
    is_unguarded |= more.is_unguarded;
  }
};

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
