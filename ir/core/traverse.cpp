#include "ir/core/traverse.h"

#include <algorithm>
#include <memory_resource>
#include <unordered_set>

#include "ir/core/checkpoints.h"

namespace spotweld::ir {
namespace {

// A field that is none of these is an attribute: plain data that takes no part in a traversal.
template <class T>
concept Attribute = !std::is_same_v<T, Expr> && !std::is_same_v<T, Exprs> && !std::is_same_v<T, Lambda> &&
                    !std::is_same_v<T, std::vector<Binding>>;

struct FieldVisitor {
  const Visit& operand;
  const std::function<void(const Lambda&)>& lambda;

  void operator()(const Attribute auto& /*attribute*/) const {}
  void operator()(const Expr& field) const { operand(field); }
  void operator()(const Lambda& field) const { lambda(field); }
  void operator()(const Exprs& field) const {
    for (const Expr& expr : field) operand(expr);
  }
  void operator()(const std::vector<Binding>& field) const {
    for (const Binding& binding : field) operand(binding.value);
  }
};

struct FieldMapper {
  const Rewrite& operand;
  const std::function<Lambda(const Lambda&)>& lambda;
  bool changed = false;

  auto operator()(const Attribute auto& attribute) const { return attribute; }
  Expr operator()(const Expr& field) {
    Expr mapped = operand(field);
    changed |= !mapped.is(field);
    return mapped;
  }
  Lambda operator()(const Lambda& field) {
    Lambda mapped = lambda(field);
    changed |=
        !mapped.body.is(field.body) || !std::ranges::equal(mapped.parameters, field.parameters, SameNode());
    return mapped;
  }
  Exprs operator()(Exprs field) {
    for (Expr& expr : field) expr = (*this)(expr);
    return field;
  }
  std::vector<Binding> operator()(std::vector<Binding> field) {
    for (Binding& binding : field) binding.value = (*this)(binding.value);
    return field;
  }
};

class Equivalence {
 public:
  bool operator()(const Attribute auto& left, const Attribute auto& right) const { return left == right; }

  bool operator()(const Expr& left, const Expr& right) {
    if (left.as<Variable>() != nullptr) {
      const auto bound = renamed_.find(left);
      return right.is(bound == renamed_.end() ? left : bound->second);
    }
    if (left.data().node.index() != right.data().node.index()) return false;
    return std::visit(
        [&]<class T>(const T& node) { return same_fields(node.fields(), right.as<T>()->fields()); },
        left.data().node);
  }

  bool operator()(const Exprs& left, const Exprs& right) {
    return std::ranges::equal(left, right, std::ref(*this));
  }

  bool operator()(const Lambda& left, const Lambda& right) {
    const auto pair = [&](const Expr& from, const Expr& to) { return rename(from, to); };
    return std::ranges::equal(left.parameters, right.parameters, pair) && (*this)(left.body, right.body);
  }

  bool operator()(const std::vector<Binding>& left, const std::vector<Binding>& right) {
    return std::ranges::equal(left, right, [&](const Binding& from, const Binding& to) {
      return (*this)(from.value, to.value) && rename(from.variable, to.variable);
    });
  }

 private:
  template <class... Fields>
  bool same_fields(const std::tuple<Fields...>& left, const std::tuple<Fields...>& right) {
    return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
      return ((*this)(std::get<kIndex>(left), std::get<kIndex>(right)) && ...);
    }(std::index_sequence_for<Fields...>());
  }

  bool rename(const Expr& from, const Expr& to) {
    renamed_.insert_or_assign(from, to);
    return from.type() == to.type();
  }

  ExprMap<Expr> renamed_;
};

Expr refresh_in(const Expr& expr, ExprMap<Expr>& replacements) {
  const auto rebind = [&](Expr& variable) {
    variable = replacements.insert_or_assign(variable, clone_variable(variable)).first->second;
  };
  if (expr.as<Variable>() != nullptr) {
    const auto found = replacements.find(expr);
    return found == replacements.end() ? expr : found->second;
  }
  if (const auto* let = expr.as<Let>()) {
    std::vector<Binding> bindings = let->bindings;
    for (Binding& binding : bindings) {
      binding.value = refresh_in(binding.value, replacements);
      rebind(binding.variable);
    }
    return make(Let{std::move(bindings), refresh_in(let->body, replacements)});
  }
  return map_parts(
      expr, [&](const Expr& operand) { return refresh_in(operand, replacements); },
      [&](Lambda lambda) {
        for (Expr& parameter : lambda.parameters) rebind(parameter);
        lambda.body = refresh_in(lambda.body, replacements);
        return lambda;
      });
}

/// It owns nothing, and its nodes come from one buffer. The passes make many of these.
using NodeSet = std::pmr::unordered_set<const ExprData*>;

// `known` holds the variables that are bound, or listed already.
void collect_free(const Expr& expr, NodeSet& known, Exprs& found) {
  if (expr.as<Variable>() != nullptr && known.insert(&expr.data()).second) found.push_back(expr);
  if (is_atom(expr)) return;
  if (const auto* let = expr.as<Let>()) {
    for (const Binding& binding : let->bindings) known.insert(&binding.variable.data());
  }
  for_each_part(
      expr.data().node, [&](const Expr& operand) { collect_free(operand, known, found); },
      [&](const Lambda& lambda) {
        for (const Expr& parameter : lambda.parameters) known.insert(&parameter.data());
        collect_free(lambda.body, known, found);
      });
}

}  // namespace

void for_each_part(const Node& node, const Visit& operand, const std::function<void(const Lambda&)>& lambda) {
  checkpoint();
  const FieldVisitor visitor{operand, lambda};
  std::visit(
      [&](const auto& typed) {
        std::apply([&](const auto&... field) { (visitor(field), ...); }, typed.fields());
      },
      node);
}

void for_each_child(const Node& node, const Visit& visit) {
  for_each_part(node, visit, [&](const Lambda& lambda) { visit(lambda.body); });
}

void for_each_node(const Expr& expr, const Visit& visit) {
  visit(expr);
  for_each_child(expr, [&](const Expr& child) { for_each_node(child, visit); });
}

Expr map_parts(const Expr& expr, const Rewrite& operand, const std::function<Lambda(const Lambda&)>& lambda) {
  if (is_atom(expr)) return expr;
  checkpoint();
  FieldMapper mapper{operand, lambda};
  Node mapped = std::visit(
      [&]<class T>(const T& typed) {
        // Braces evaluate their elements in order.
        return std::apply([&](const auto&... field) { return Node(T{mapper(field)...}); }, typed.fields());
      },
      expr.data().node);
  return mapper.changed ? make(std::move(mapped)) : expr;
}

Expr map_children(const Expr& expr, const Rewrite& rewrite) {
  return map_parts(expr, rewrite,
                   [&](const Lambda& lambda) { return Lambda{lambda.parameters, rewrite(lambda.body)}; });
}

Expr substitute(const Expr& expr, const ExprMap<Expr>& replacements) {
  if (const auto found = replacements.find(expr); found != replacements.end()) return found->second;
  return map_children(expr, [&](const Expr& child) { return substitute(child, replacements); });
}

Expr refresh(const Expr& expr, ExprMap<Expr> replacements) { return refresh_in(expr, replacements); }

Expr clone_variable(const Expr& variable) { return make(*variable.as<Variable>()); }

Exprs free_variables(const Expr& expr) { return free_variables(Lambda{{}, expr}); }

Exprs free_variables(const Lambda& lambda) {
  std::pmr::monotonic_buffer_resource memory;
  NodeSet known(&memory);
  for (const Expr& parameter : lambda.parameters) known.insert(&parameter.data());
  Exprs found;
  collect_free(lambda.body, known, found);
  return found;
}

bool reads_only(const Expr& expr, const ExprSet& variables) {
  return std::ranges::all_of(free_variables(expr),
                             [&](const Expr& read) { return variables.contains(read); });
}

bool mentions(const Expr& expr, const Expr& variable) {
  bool found = expr.is(variable);
  for_each_child(expr, [&](const Expr& child) { found = found || mentions(child, variable); });
  return found;
}

bool equivalent(const Expr& left, const Expr& right) { return left.is(right) || Equivalence()(left, right); }
bool equivalent(const Lambda& left, const Lambda& right) { return Equivalence()(left, right); }

}  // namespace spotweld::ir
