#include "compiler/passes/share_subexpressions.h"

#include "compiler/analysis/same_value.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

class Sharer {
 public:
  Expr rewrite(const Expr& expr) {
    if (const auto replaced = replacements_.find(expr); replaced != replacements_.end())
      return replaced->second;
    const auto* block = expr.as<Let>();
    if (block == nullptr) return map_children(expr, [this](const Expr& child) { return rewrite(child); });
    std::vector<Binding> kept;
    bool is_same = true;
    for (const Binding& binding : block->bindings) {
      const Expr value = rewrite(binding.value);
      is_same &= value.is(binding.value);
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
    if (is_same && kept.size() == block->bindings.size() && body.is(block->body)) return expr;
    return let(std::move(kept), std::move(body));
  }

 private:
  ValueMap<Expr> available_;
  ExprMap<Expr> replacements_;
};

}  // namespace

Expr share_subexpressions(const Expr& program) { return Sharer().rewrite(program); }

}  // namespace spotweld::compiler
