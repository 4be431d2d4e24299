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

const Expr& Substitution::settled(const Expr& node) const {
  const auto found = node.data().serial < oldest_ ? rewritten_.end() : rewritten_.find(node);
  return found == rewritten_.end() ? node : found->second;
}

// A graph may bind a variable to one value only, so one whose value has changed gives way to a new one.
Expr Substitution::rebuilt(const Expr& node) const {
  if (node.as<Variable>() != nullptr) {
    const auto named = named_.find(node);
    return named == named_.end() || settled(named->second).is(named->second) ? node : clone_variable(node);
  }
  bool has_changed = false;
  for_each_child(node, [&](const Expr& child) { has_changed = has_changed || !settled(child).is(child); });
  if (!has_changed) return node;
  Expr plain = map_children(node, [this](const Expr& child) { return settled(child); });
  if (plain.as<Let>() == nullptr) return plain;
  Let block = *plain.as<Let>();
  for (Binding& binding : block.bindings) binding.variable = settled(binding.variable);
  return make(std::move(block));
}

// With no recursion, since a subquery's input may be a very long chain.
Expr Substitution::operator()(const Expr& graph) {
  std::vector<std::pair<const Expr*, bool>> stack = {{&graph, false}};
  const Visit wait_for = [&](const Expr& node) {
    if (node.as<Literal>() == nullptr) stack.emplace_back(&node, false);
  };
  while (!stack.empty()) {
    const Expr& node = *stack.back().first;
    if (std::exchange(stack.back().second, true)) {
      rewritten_.emplace(node, rebuilt(node));
      stack.pop_back();
    } else if (is_settled(node)) {
      stack.pop_back();
    } else if (node.as<Variable>() != nullptr) {
      if (const auto named = named_.find(node); named != named_.end()) wait_for(named->second);
    } else {
      for_each_child(node, wait_for);
      const auto* block = node.as<Let>();
      for (std::size_t i = 0; block != nullptr && i < block->bindings.size(); ++i) {
        const auto& [name, value] = block->bindings[i];
        named_.emplace(name, value);
        oldest_ = std::min(oldest_, name.data().serial);
        wait_for(name);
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
