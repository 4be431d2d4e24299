#include "runtime/graph/bind.h"

#include <algorithm>
#include <bit>
#include <map>

#include "ir/build.h"
#include "ir/error.h"
#include "ir/traverse.h"

namespace spotweld::runtime {
namespace {

using namespace ir;

constexpr int kDeepestScope = 200;
constexpr int kDeepestUnnamed = 8;

/// How the paths from the root of a scope reach a node.
struct Reach {
  int uses = 0;
  bool is_here = false;                ///< Whether it is bound in this scope.
  bool is_from_inside = false;         ///< Whether a path enters a lambda or a branch.
  bool is_in_function = false;         ///< Whether a path enters a function first.
  bool is_unguarded = false;           ///< Whether such a path enters no branch.
  bool is_in_several = false;          ///< Whether paths enter through different lambdas.
  const Lambda* entrance = nullptr;    ///< The first of those lambdas.
  std::vector<const Lambda*> sure_in;  ///< The branches of this scope that are sure to need it.
  Traits traits;                       ///< Of what is not bound further out.
  int depth = 0;                       ///< Of its expression, if it gets no name.

  void add(const Reach& path) {
    is_from_inside = true;
    is_in_function |= path.is_in_function;
    is_unguarded |= path.is_unguarded;
    is_in_several |= path.is_in_several || (entrance != nullptr && entrance != path.entrance);
    entrance = path.entrance;
    for (const Lambda* branch : path.sure_in) {
      if (std::ranges::find(sure_in, branch) == sure_in.end()) sure_in.push_back(branch);
    }
  }
};

void describe_memory(const Chunk& chunk, std::vector<std::int64_t>& identity) {
  const Column& column = chunk.column;
  identity.insert(identity.end(), {chunk.length, std::bit_cast<std::int64_t>(column.data), column.stride,
                                   static_cast<std::int64_t>(column.kind)});
  for (const Chunk& child : chunk.children) describe_memory(child, identity);
}

class Binder {
 public:
  BoundGraph bind(const Expr& root, const Exprs& parameters) {
    for (const Expr& parameter : parameters) {
      if (!bound_.emplace(parameter, parameters_.emplace_back(clone_variable(parameter))).second) {
        refuse("the parameter '" + parameter.as<Variable>()->name + "' is listed twice");
      }
    }
    if (const Exprs open = survey(root); !open.empty()) {
      refuse("'" + open[0].as<Variable>()->name +
             "' has no value: it is a parameter that was not given to compile, or it has left the lambda "
             "that it belongs to");
    }
    const Expr body = place(root, 0);
    return {{std::move(parameters_), body}, std::move(inputs_)};
  }

  // Makes a parameter of each input, and gives the variables that the graph leaves open.
  Exprs survey(const Expr& root) {
    for (const Expr& node : unbound_nodes(root)) {
      if (node.as<Input>() != nullptr) {
        bound_.emplace(node, parameter_for(*node.as<Input>()));
      } else {
        note_open_variables(node);
      }
    }
    return open_[root];
  }

 private:
  [[noreturn]] static void refuse(const std::string& message) {
    throw Error(ErrorCode::invalid_program, "evaluate", message);
  }

  Expr parameter_for(const Input& input) {
    const auto add = [&] {
      inputs_.push_back(*input.value);
      return parameters_.emplace_back(variable(input.type.is_scalar() ? "scalar" : "input", input.type));
    };
    if (!input.type.is_vector()) return add();
    std::vector<std::int64_t> identity;
    for (const Chunk& chunk : input.value->vector().chunks()) describe_memory(chunk, identity);
    Exprs& same_memory = vectors_[identity];
    const auto same = std::ranges::find(same_memory, input.type, &Expr::type);
    return same != same_memory.end() ? *same : same_memory.emplace_back(add());
  }

  // Children first, and with no recursion, since a chain may be very long.
  [[nodiscard]] Exprs unbound_nodes(const Expr& root) const {
    Exprs order;
    ExprSet seen;
    std::vector<std::pair<Expr, bool>> stack = {{root, false}};
    while (!stack.empty()) {
      const auto [node, is_expanded] = stack.back();
      stack.pop_back();
      if (is_expanded) {
        order.push_back(node);
      } else if (node.as<Literal>() == nullptr && !bound_.contains(node) && seen.insert(node).second) {
        ensure(node.as<Let>() == nullptr, "a let in a lazy graph");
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
      for (const Expr& variable : open_[lambda.body]) {
        const auto is_it = [&](const Expr& other) { return other.is(variable); };
        if (std::ranges::none_of(open, is_it) && std::ranges::none_of(lambda.parameters, is_it))
          open.push_back(variable);
      }
    };
    for_each_part(node.data().node, [&](const Expr& operand) { inherit({{}, operand}); }, inherit);
    open_.insert_or_assign(node, std::move(open));
  }

  bool can_move_out(const Expr& node, const Reach& reach,
                    const std::map<const Lambda*, const Lambda*>& other_branch) {
    if (holds_builder(node.type()) || node.as<Range>() != nullptr) return false;
    if (!std::ranges::all_of(open_[node], [&](const Expr& variable) { return bound_.contains(variable); }))
      return false;
    if (!reach.traits.may_fail && (reach.is_in_function || reach.is_in_several)) return true;
    const bool is_bulky = !is_flat(node.type()) || node.as<Result>() != nullptr;
    if (reach.is_in_function && (is_bulky || (reach.is_unguarded && reach.traits.has_loop))) return true;
    return std::ranges::any_of(reach.sure_in, [&](const Lambda* branch) {
      return std::ranges::find(reach.sure_in, other_branch.at(branch)) != reach.sure_in.end();
    });
  }

  ExprMap<Reach> find_reaches(const Exprs& order) {
    ExprMap<Reach> reaches;
    for (const Expr& node : order) {
      Traits own = own_traits(node.data().node);
      for_each_child(node, [&](const Expr& child) {
        own.may_fail |= reaches[child].traits.may_fail;
        own.has_loop |= reaches[child].traits.has_loop;
      });
      reaches[node].traits = own;
    }
    reaches[order.back()].is_here = true;
    std::map<const Lambda*, const Lambda*> other_branch;
    for (auto node = order.rbegin(); node != order.rend(); ++node) {
      Reach& reach = reaches[*node];
      reach.is_here = reach.is_here || can_move_out(*node, reach, other_branch);
      const auto* choice = node->as<If>();
      if (choice != nullptr)
        other_branch.insert({{&choice->on_true, &choice->on_false}, {&choice->on_false, &choice->on_true}});
      const auto through_operand = [&](const Expr& operand) {
        Reach& next = reaches[operand];
        // A range has no name, so each of its uses reads its bounds again.
        next.uses += node->as<Range>() != nullptr ? reach.uses : 1;
        next.is_here |= reach.is_here;
        if (!reach.is_here || (reach.is_from_inside && node->as<Range>() != nullptr)) next.add(reach);
      };
      const auto through_lambda = [&](const Lambda& lambda) {
        Reach path =
            reach.is_here
                ? Reach{.is_in_function = choice == nullptr, .is_unguarded = true, .entrance = &lambda}
                : reach;
        path.is_unguarded &= choice == nullptr;
        path.sure_in.assign(reach.is_here && choice != nullptr ? 1 : 0, &lambda);
        reaches[lambda.body].add(path);
      };
      for_each_part(node->data().node, through_operand, through_lambda);
    }
    return reaches;
  }

  static bool needs_name(const Expr& node, const Reach& reach) {
    if (node.as<Range>() != nullptr) return false;
    if (reach.uses > 1 || reach.is_from_inside) return true;
    return !holds_builder(node.type()) && reach.uses > 0 &&
           (node.as<Result>() != nullptr || reach.depth > kDeepestUnnamed);
  }

  [[nodiscard]] Expr translated(const Expr& node) const {
    return node.as<Literal>() != nullptr ? node : bound_.at(node);
  }

  Expr place(const Expr& root, int scope) {
    if (scope > kDeepestScope)
      refuse("lambdas and branches nest more than " + std::to_string(kDeepestScope) + " deep");
    Exprs order = unbound_nodes(root);
    if (order.empty()) return translated(root);
    ExprMap<Reach> reaches = find_reaches(order);
    std::erase_if(order, [&](const Expr& node) { return !reaches[node].is_here; });
    std::vector<Binding> bindings;
    for (const Expr& node : order) {
      Reach& reach = reaches[node];
      const auto operand = [&](const Expr& part) {
        reach.depth = std::max(reach.depth, reaches[part].depth + 1);
        return translated(part);
      };
      Expr value = map_parts(node, operand, [&](const Lambda& lambda) { return place(lambda, scope + 1); });
      if (needs_name(node, reach)) {
        bindings.push_back({variable(node.type().is_vector() ? "v" : "t", node.type()), value});
        value = bindings.back().variable;
        reach.depth = 0;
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

  Exprs parameters_;
  std::vector<Value> inputs_;
  std::map<std::vector<std::int64_t>, Exprs> vectors_;
  ExprMap<Expr> bound_;  ///< What stands for a node in the scope that is being written.
  ExprMap<Exprs> open_;  ///< The parameters of enclosing lambdas that a node reads.
};

}  // namespace

BoundGraph bind_graph(const Expr& root, const Exprs& parameters) { return Binder().bind(root, parameters); }

Exprs parameters_of(const Expr& root) { return Binder().survey(root); }

}  // namespace spotweld::runtime
