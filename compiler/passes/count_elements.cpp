#include "compiler/passes/count_elements.h"

#include "compiler/analysis/merges.h"
#include "compiler/analysis/uses.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {

using namespace ir;

Expr count_elements(const Expr& program) {
  ExprMap<Use> uses = count_uses(program);
  ExprSet counted;
  const Rewrite rewrite = [&](const Expr& expr) {
    if (const auto* asked = expr.as<Length>(); asked != nullptr && counted.contains(asked->vector)) {
      return result(for_each(asked->vector, merger(ScalarKind::i64, BinaryOp::add),
                             [](const Expr& b, const Expr&, const Expr&) { return merge(b, integer(1)); }));
    }
    if (const auto* block = expr.as<Let>()) {
      for (const auto& [variable, value] : block->bindings) {
        const Use& use = uses[variable];
        if (appending_loop(value) != nullptr && !use.from_lambda &&
            use.count == use.as_length + use.as_loop_input)
          counted.insert(variable);
      }
    }
    return map_children(expr, rewrite);
  };
  return rewrite(program);
}

}  // namespace spotweld::compiler
