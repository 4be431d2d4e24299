#include "compiler/analysis/same_value.h"

#include "ir/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

// Hashes the variables that are read outside any binder, which equivalent values have in common.
std::size_t hash_operands(const Expr& expr) {
  if (expr.as<Variable>() != nullptr) return SameNode()(expr);
  std::size_t hash = 0;
  if (expr.as<Let>() != nullptr) return hash;
  for_each_part(
      expr.data().node, [&](const Expr& operand) { hash = hash * 31 + hash_operands(operand); },
      [](const Lambda&) {});
  return hash;
}

}  // namespace

std::size_t SameValue::operator()(const Expr& expr) const {
  return expr.data().shape_hash ^ hash_operands(expr);
}
bool SameValue::operator()(const Expr& left, const Expr& right) const { return equivalent(left, right); }

}  // namespace spotweld::compiler
