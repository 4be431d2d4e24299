#include "ir/core/graph.h"

#include <algorithm>

namespace spotweld::ir {

void for_each_distinct_node(const Expr& root, const Visit& visit) {
  ExprSet seen = {root};
  for (Exprs waiting = {root}; !waiting.empty();) {
    const Expr node = waiting.back();
    waiting.pop_back();
    visit(node);
    for_each_child(node, [&](const Expr& child) {
      if (seen.insert(child).second) waiting.push_back(child);
    });
  }
}

bool is_closed(const Expr& root) {
  Exprs read;
  ExprSet bound;
  for_each_distinct_node(root, [&](const Expr& node) {
    if (node.as<Variable>() != nullptr) read.push_back(node);
    if (const auto* block = node.as<Let>()) {
      for (const Binding& binding : block->bindings) bound.insert(binding.variable);
    }
    for_each_part(
        node.data().node, [](const Expr& /*operand*/) {},
        [&](const Lambda& lambda) { bound.insert(lambda.parameters.begin(), lambda.parameters.end()); });
  });
  return std::ranges::all_of(read, [&](const Expr& variable) { return bound.contains(variable); });
}

}  // namespace spotweld::ir
