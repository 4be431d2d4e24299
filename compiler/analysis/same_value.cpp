#include "compiler/analysis/same_value.h"

#include "ir/core/traverse.h"

namespace spotweld::compiler {

using namespace ir;

// Equivalent values read the same variables, in the same order.
std::size_t SameValue::operator()(const Expr& expr) const {
  std::size_t hash = expr.data().shape_hash;
  for (const Expr& variable : free_variables(expr)) hash = hash * 31 + SameNode()(variable);
  return hash;
}

bool SameValue::operator()(const Expr& left, const Expr& right) const { return equivalent(left, right); }

}  // namespace spotweld::compiler
