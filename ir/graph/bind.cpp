#include "ir/graph/bind.h"

#include <algorithm>
#include <utility>

#include "ir/core/build.h"
#include "ir/core/traverse.h"
#include "ir/data/leaves.h"
#include "ir/graph/placement.h"

namespace spotweld::ir {
namespace {

constexpr int kDeepestScope = 200;
constexpr int kDeepestUnflattened = 16;
constexpr int kDeepestUnnamed = 8;
// What may fail is written again in each branch that needs it, and branches within branches multiply that.
constexpr std::size_t kMostRepeatedNodes = 200'000;

class Binder {
 public:
  Lambda bind(const Expr& root, const GraphKey& key, const Exprs& parameters) {
    for (const Expr& parameter : parameters) {
      if (!bound_.emplace(parameter, parameters_.emplace_back(clone_variable(parameter))).second) {
        refuse("the parameter '" + parameter.as<Variable>()->name + "' is listed twice");
      }
    }
    if (const Exprs open = survey(root, key); !open.empty()) {
      refuse("'" + open[0].as<Variable>()->name +
             "' has no value: it is a parameter that was not given to compile, or it has left the lambda "
             "that it belongs to");
    }
    const Expr body = place(root, 0);
    return {std::move(parameters_), body};
  }

  // Makes a parameter of each input, and gives the variables that the graph leaves open.
  Exprs survey(const Expr& root, const GraphKey& key) {
    for (const std::size_t given = parameters_.size(); const auto& [leaf, place] : key.leaves) {
      if (given + place == parameters_.size())
        parameters_.push_back(variable(leaf->type().is_scalar() ? "scalar" : "input", leaf->type()));
      bound_.emplace(*leaf, parameters_[given + place]);
    }
    for (const Expr& node : unbound_nodes(root)) note_open_variables(node);
    return open_[resolve(root)];
  }

 private:
  [[noreturn]] static void refuse(const std::string& message) {
    throw Error(ErrorCode::invalid_program, "evaluate", message);
  }

  // Children first, and with no recursion, since a chain may be very long.
  Exprs unbound_nodes(const Expr& root) {
    Exprs order;
    ExprSet seen;
    std::vector<std::pair<Expr, bool>> stack = {{root, false}};
    while (!stack.empty()) {
      const Expr node = resolve(stack.back().first);
      const bool is_expanded = stack.back().second;
      stack.pop_back();
      if (is_expanded) {
        order.push_back(node);
      } else if (node.as<Literal>() == nullptr && !bound_.contains(node) && seen.insert(node).second) {
        if (const auto* block = node.as<Let>()) {
          for (const auto& [variable, value] : block->bindings) named_.emplace(variable, resolve(value));
        }
        stack.emplace_back(node, true);
        const auto first_child = std::ssize(stack);
        for_each_child(node, [&](const Expr& child) { stack.emplace_back(child, false); });
        std::reverse(stack.begin() + first_child, stack.end());
      }
    }
    return order;
  }

  void note_open_variables(const Expr& node) {
    Exprs open = node.as<Variable>() != nullptr ? Exprs{node} : Exprs();
    const auto inherit = [&](const Lambda& lambda) {
      for (const Expr& variable : open_[resolve(lambda.body)]) {
        const auto is_it = [&](const Expr& other) { return other.is(variable); };
        if (std::ranges::none_of(open, is_it) && std::ranges::none_of(lambda.parameters, is_it))
          open.push_back(variable);
      }
    };
    for_each_part(node.data().node, [&](const Expr& operand) { inherit({{}, operand}); }, inherit);
    open_.insert_or_assign(node, std::move(open));
  }

  static bool needs_name(const Expr& node, const Placement& placement, int depth) {
    if (node.as<Range>() != nullptr) return false;
    if (placement.uses > 1 || placement.is_from_inside) return true;
    return !holds_builder(node.type()) && placement.uses > 0 &&
           (node.as<Result>() != nullptr || node.as<Tabulate>() != nullptr || depth > kDeepestUnnamed);
  }

  [[nodiscard]] const Expr& resolve(const Expr& node) const {
    const auto found = node.as<Variable>() != nullptr ? named_.find(node) : named_.end();
    return found == named_.end() ? node : found->second;
  }

  [[nodiscard]] Expr translated(const Expr& given) const {
    const Expr& node = resolve(given);
    return node.as<Literal>() != nullptr ? node : bound_.at(node);
  }

  Expr place(const Expr& root, int scope) {
    if (scope > kDeepestScope)
      refuse("lambdas and branches nest more than " + std::to_string(kDeepestScope) + " deep");
    Exprs order = unbound_nodes(root);
    if (order.empty()) return translated(root);
    const auto is_closed = [this](const Expr& node) {
      return std::ranges::all_of(open_[node],
                                 [this](const Expr& variable) { return bound_.contains(variable); });
    };
    const ExprMap<Placement> placements = find_placements(
        {order, is_closed, [this](const Expr& node) { return resolve(node); }, scope >= kDeepestUnflattened});
    std::erase_if(order, [&](const Expr& node) { return !placements.at(node).is_here; });
    written_ += order.size();
    if (written_ > open_.size() + kMostRepeatedNodes) {
      refuse(
          "values that may fail are shared by too many branches; compute them before the if_else that picks");
    }
    std::vector<Binding> bindings;
    ExprMap<int> depths;
    for (const Expr& node : order) {
      int& depth = depths[node];
      const auto operand = [&](const Expr& part) {
        depth = std::max(depth, depths[resolve(part)] + 1);
        return translated(part);
      };
      const auto* block = node.as<Let>();
      Expr value =
          block != nullptr
              ? operand(block->body)
              : map_parts(node, operand, [&](const Lambda& lambda) { return place(lambda, scope + 1); });
      if (!is_atom(value) && needs_name(node, placements.at(node), depth)) {
        bindings.push_back({variable(node.type().is_vector() ? "v" : "t", node.type()), value});
        value = bindings.back().variable;
        depth = 0;
      }
      bound_.emplace(node, value);
    }
    const Expr body = translated(root);
    for (const Expr& node : order) bound_.erase(node);
    return let(std::move(bindings), body);
  }

  Lambda place(const Lambda& lambda, int scope) {
    Exprs parameters;
    for (const Expr& parameter : lambda.parameters)
      bound_.emplace(parameter, parameters.emplace_back(clone_variable(parameter)));
    Expr body = place(lambda.body, scope);
    for (const Expr& parameter : lambda.parameters) bound_.erase(parameter);
    return {std::move(parameters), std::move(body)};
  }

  std::size_t written_ = 0;
  Exprs parameters_;
  ExprMap<Expr> bound_;  ///< What stands for a node in the scope that is being written.
  ExprMap<Expr> named_;  ///< The values of the variables that lets bind.
  ExprMap<Exprs> open_;  ///< The parameters of enclosing lambdas that a node reads.
};

// As reading the printed tree would give it.
Expr folded(const Expr& tree) {
  Expr node = map_children(tree, folded);
  if (const auto* picked = node.as<GetField>()) return field(picked->structure, picked->index);
  if (const auto* converted = node.as<Cast>()) return cast(converted->kind, converted->operand);
  return node;
}

}  // namespace

BoundGraph bind_graph(const Expr& root, const Exprs& parameters) {
  GraphKey key = key_of_graph(root);
  Lambda program = Binder().bind(root, key, parameters);
  return {std::move(program), std::move(key.inputs)};
}

Lambda bind_keyed(const Expr& root, const GraphKey& key) { return Binder().bind(root, key, {}); }

Expr as_tree(const Expr& graph) {
  const Exprs open = parameters_of(graph);
  const auto [program, inputs] = bind_graph(graph, open);
  ExprMap<Expr> given;
  for (std::size_t i = 0; i < open.size(); ++i) given.emplace(program.parameters[i], open[i]);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Expr& parameter = program.parameters[open.size() + i];
    const Type& type = parameter.type();
    given.emplace(parameter, is_flat(type) && inputs[i].deferred() == nullptr ? literals(inputs[i], type)
                                                                              : input(inputs[i], type));
  }
  return folded(substitute(program.body, given));
}

BoundGraph lift_inputs(const Lambda& program) {
  BoundGraph bound{program};
  ExprMap<Expr> parameters;
  const Rewrite lift = [&](const Expr& node) {
    const auto* data = node.as<Input>();
    if (data == nullptr) return map_children(node, lift);
    const auto [entry, is_new] = parameters.try_emplace(node, variable("input", data->type));
    if (is_new) {
      bound.program.parameters.push_back(entry->second);
      bound.inputs.push_back(*data->value);
    }
    return entry->second;
  };
  bound.program.body = lift(program.body);
  return bound;
}

Exprs parameters_of(const Expr& root) { return Binder().survey(root, key_of_graph(root)); }

}  // namespace spotweld::ir
