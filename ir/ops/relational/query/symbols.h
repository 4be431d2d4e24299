#pragma once

// The variables that stand for columns, and putting values in their place. Both work on lazy graphs.

#include <cstdint>
#include <limits>
#include <set>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// An order that is the same each time that a query is built, so that its program is too.
struct OlderNode {
  bool operator()(const Expr& left, const Expr& right) const {
    return left.data().serial < right.data().serial;
  }
};

using Symbols = std::set<Expr, OlderNode>;

/// The variables that are anywhere in `graphs`.
Symbols variables_in(const Exprs& graphs);
Symbols united(Symbols first, const Symbols& second);
Symbols common_to(const Symbols& first, const Symbols& second);
inline bool overlap(const Symbols& first, const Symbols& second) { return !common_to(first, second).empty(); }

/// Replaces nodes, and keeps shared what was shared, from one call to the next too.
class Substitution {
 public:
  Substitution() = default;
  explicit Substitution(const std::vector<Binding>& bindings);

  /// No graph that holds `node` may have been rewritten yet.
  void add(const Expr& node, const Expr& replacement);
  Expr operator()(const Expr& graph);
  Exprs operator()(Exprs graphs);

 private:
  [[nodiscard]] bool is_settled(const Expr& node) const;
  [[nodiscard]] const Expr& settled(const Expr& node) const;
  [[nodiscard]] Expr rebuilt(const Expr& node) const;

  ExprMap<Expr> rewritten_;
  ExprMap<Expr> named_;  ///< The values of the variables that lets bind.
  /// A node that is older than all that are replaced holds none of them.
  std::uint64_t oldest_ = std::numeric_limits<std::uint64_t>::max();
};

}  // namespace spotweld::ir::ops
