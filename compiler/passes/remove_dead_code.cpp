#include "compiler/passes/remove_dead_code.h"

#include <algorithm>

#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

// Works backward, so that `read` is complete for each binding by the time it is reached.
Expr sweep(const Expr& expr, ExprSet& read) {
  if (expr.as<Variable>() != nullptr) read.insert(expr);
  const auto* block = expr.as<Let>();
  if (block == nullptr) return map_children(expr, [&](const Expr& child) { return sweep(child, read); });
  Expr body = sweep(block->body, read);
  std::vector<Binding> kept;
  bool is_same = body.is(block->body);
  for (std::size_t i = block->bindings.size(); i-- > 0;) {
    const auto& [variable, value] = block->bindings[i];
    const bool is_needed = read.contains(variable) || traits(value).has_check;
    if (is_needed) kept.push_back({variable, sweep(value, read)});
    is_same = is_same && is_needed && kept.back().value.is(value);
  }
  if (is_same) return expr;
  std::ranges::reverse(kept);
  return let(std::move(kept), std::move(body));
}

}  // namespace

Expr remove_dead_code(const Expr& program) {
  ExprSet read;
  return sweep(program, read);
}

}  // namespace spotweld::compiler
