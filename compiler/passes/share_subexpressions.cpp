#include "compiler/passes/share_subexpressions.h"

#include "ir/build.h"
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

struct SameValue {
  std::size_t operator()(const Expr& expr) const { return expr.data().shape_hash ^ hash_operands(expr); }
  bool operator()(const Expr& left, const Expr& right) const { return equivalent(left, right); }
};

class Sharer {
 public:
  Expr rewrite(const Expr& expr) {
    if (const auto replaced = replacements_.find(expr); replaced != replacements_.end())
      return replaced->second;
    const auto* block = expr.as<Let>();
    if (block == nullptr) return map_children(expr, [this](const Expr& child) { return rewrite(child); });
    std::vector<Binding> kept;
    for (const Binding& binding : block->bindings) {
      const Expr value = rewrite(binding.value);
      // Two new builders that look alike are still two.
      if (!holds_builder(value.type())) {
        const auto [earlier, is_new] = available_.emplace(value, binding.variable);
        if (!is_new) {
          replacements_.emplace(binding.variable, earlier->second);
          continue;
        }
      }
      kept.push_back({binding.variable, value});
    }
    Expr body = rewrite(block->body);
    for (const Binding& binding : kept) available_.erase(binding.value);
    return let(std::move(kept), std::move(body));
  }

 private:
  std::unordered_map<Expr, Expr, SameValue, SameValue> available_;
  ExprMap<Expr> replacements_;
};

}  // namespace

Expr share_subexpressions(const Expr& program) { return Sharer().rewrite(program); }

}  // namespace spotweld::compiler
