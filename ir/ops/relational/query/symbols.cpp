#include "ir/ops/relational/query/symbols.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "ir/core/graph.h"

namespace spotweld::ir::ops {

Symbols variables_in(const Exprs& graphs) {
  Symbols found;
  for_each_distinct_node(tuple(graphs), [&](const Expr& node) {
    if (node.as<Variable>() != nullptr) found.insert(node);
  });
  return found;
}

Symbols united(Symbols first, const Symbols& second) {
  first.insert(second.begin(), second.end());
  return first;
}

Symbols common_to(const Symbols& first, const Symbols& second) {
  Symbols both;
  std::set_intersection(first.begin(), first.end(), second.begin(), second.end(),
                        std::inserter(both, both.end()), OlderNode());
  return both;
}

Substitution::Substitution(const std::vector<Binding>& bindings) {
  for (const auto& [symbol, value] : bindings) add(symbol, value);
}

void Substitution::add(const Expr& node, const Expr& replacement) {
  rewritten_.insert_or_assign(node, replacement);
  oldest_ = std::min(oldest_, node.data().serial);
}

bool Substitution::is_settled(const Expr& node) const {
  return node.data().serial < oldest_ || rewritten_.contains(node);
}

Expr Substitution::settled(const Expr& node) const {
  const auto found = rewritten_.find(node);
  return found == rewritten_.end() ? node : found->second;
}

// A graph may bind a variable to one value only, so one whose value has changed gives way to a new one.
Expr Substitution::rebuilt(const Expr& node) const {
  if (const auto named = named_.find(node); named != named_.end())
    return settled(named->second).is(named->second) ? node : clone_variable(node);
  Expr plain = map_children(node, [this](const Expr& child) { return settled(child); });
  if (plain.is(node) || plain.as<Let>() == nullptr) return plain;
  Let block = *plain.as<Let>();
  for (Binding& binding : block.bindings) binding.variable = settled(binding.variable);
  return make(std::move(block));
}

// With no recursion, since a subquery's input may be a very long chain.
Expr Substitution::operator()(const Expr& graph) {
  std::vector<std::pair<Expr, bool>> stack = {{graph, false}};
  while (!stack.empty()) {
    const auto [node, is_expanded] = stack.back();
    stack.pop_back();
    if (is_settled(node)) continue;
    if (is_expanded) {
      rewritten_.emplace(node, rebuilt(node));
      continue;
    }
    stack.emplace_back(node, true);
    if (const auto named = named_.find(node); named != named_.end()) stack.emplace_back(named->second, false);
    for_each_child(node, [&](const Expr& child) { stack.emplace_back(child, false); });
    if (const auto* block = node.as<Let>()) {
      for (const auto& [name, value] : block->bindings) {
        named_.emplace(name, value);
        oldest_ = std::min(oldest_, name.data().serial);
        stack.emplace_back(name, false);
      }
    }
  }
  return settled(graph);
}

Exprs Substitution::operator()(Exprs graphs) {
  for (Expr& graph : graphs) graph = (*this)(graph);
  return graphs;
}

}  // namespace spotweld::ir::ops
