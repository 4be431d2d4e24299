#pragma once

// Walking and rebuilding expressions. A program binds each variable in one place only, so that no
// substitution captures one; `refresh` keeps that true of code that is copied.

#include <functional>

#include "ir/core/expr.h"

namespace spotweld::ir {

using Visit = std::function<void(const Expr&)>;
using Rewrite = std::function<Expr(const Expr&)>;

/// Visits a node's operands, which it always evaluates, and its lambdas, in order. The values and the body
/// of a `Let` count as operands.
void for_each_part(const Node& node, const Visit& operand, const std::function<void(const Lambda&)>& lambda);
/// Visits the operands, and the lambdas' bodies.
void for_each_child(const Node& node, const Visit& visit);
inline void for_each_child(const Expr& expr, const Visit& visit) { for_each_child(expr.data().node, visit); }
/// Visits `expr` and everything under it, parents first.
void for_each_node(const Expr& expr, const Visit& visit);

/// Whether `expr` or anything under it is a `T`.
template <class T>
bool contains(const Expr& expr) {
  bool found = false;
  for_each_node(expr, [&](const Expr& node) { found |= node.as<T>() != nullptr; });
  return found;
}

/// Rebuilds a node from its rewritten parts, in order. Gives `expr` itself if none changed.
Expr map_parts(const Expr& expr, const Rewrite& operand, const std::function<Lambda(const Lambda&)>& lambda);
Expr map_children(const Expr& expr, const Rewrite& rewrite);

/// Replaces variables, with no copy of what replaces them.
Expr substitute(const Expr& expr, const ExprMap<Expr>& replacements);
/// A copy that binds new variables, and in which free ones are replaced.
Expr refresh(const Expr& expr, ExprMap<Expr> replacements = {});
/// A new variable of the same name and type.
Expr clone_variable(const Expr& variable);

/// The variables that `expr` reads and does not bind, as first met.
Exprs free_variables(const Expr& expr);
Exprs free_variables(const Lambda& lambda);
/// Whether all its free variables are among `variables`.
bool reads_only(const Expr& expr, const ExprSet& variables);
bool mentions(const Expr& expr, const Expr& variable);

/// Whether both are the same code, but for the names of the variables that they bind.
bool equivalent(const Expr& left, const Expr& right);
bool equivalent(const Lambda& left, const Lambda& right);

}  // namespace spotweld::ir
