#include "compiler/analysis/sort_key.h"

#include <limits>

#include "ir/core/build.h"
#include "ir/core/traverse.h"
#include "ir/interpreter/interpreter.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

/// Writes a comparison out with no `let`, if it is small and holds nothing but arithmetic.
class ComparisonExpander {
 public:
  std::optional<Expr> operator()(const Expr& comparison) {
    const Expr expanded = expand(comparison);
    return nodes_left_ > 0 ? std::optional(expanded) : std::nullopt;
  }

 private:
  static constexpr int kMostNodes = 1000;

  template <class... Nodes>
  static bool is_one_of(const Expr& expr) {
    return ((expr.as<Nodes>() != nullptr) || ...);
  }

  Expr expand(const Expr& expr) {
    if (!is_one_of<Literal, Variable, Let, Unary, Binary, Cast, Bitcast, If, MakeStruct, GetField, Length>(
            expr))
      nodes_left_ = 0;
    if (--nodes_left_ <= 0) return expr;
    if (const auto named = definitions_.find(expr); named != definitions_.end())
      return expand(Expr(named->second));
    if (const auto* block = expr.as<Let>()) {
      for (const auto& [variable, value] : block->bindings) definitions_.insert_or_assign(variable, value);
      return expand(block->body);
    }
    return map_children(expr, [this](const Expr& child) { return expand(child); });
  }

  int nodes_left_ = kMostNodes;
  ExprMap<Expr> definitions_;
};

// If the comparison reads its elements only to compare their keys with each other, then a few pairs of keys
// show all that it can do.
std::optional<NumberOrder> order_by(const Expr& comparison, const Expr& left_key, const Expr& right_key) {
  const ScalarKind kind = left_key.type().scalar();
  const Expr left = variable("left", kind);
  const Expr right = variable("right", kind);
  const auto is_key = [&](const Expr& x) { return equivalent(x, left_key) || equivalent(x, right_key); };
  const auto stand_in = [&](const Expr& x) { return equivalent(x, left_key) ? left : right; };
  const Rewrite abstract = [&](const Expr& expr) {
    const auto* test = expr.as<Binary>();
    if (test == nullptr || !is_comparison(test->op) || !is_key(test->left) || !is_key(test->right))
      return map_children(expr, abstract);
    return binary(test->op, stand_in(test->left), stand_in(test->right));
  };
  const Expr abstracted = abstract(comparison);
  if (!reads_only(abstracted, {left, right})) return std::nullopt;
  const auto is_after = [&](double x, double y) {
    Environment values = {{left, convert(Scalar::of(x), kind)}, {right, convert(Scalar::of(y), kind)}};
    return interpret(abstracted, values).integer() > 0;
  };
  const bool is_descending = is_after(0, 1);
  if (is_after(0, 0) || is_after(1, 0) == is_descending) return std::nullopt;
  const double nan = std::numeric_limits<double>::quiet_NaN();
  if (is_float(kind) && (!is_after(nan, 0) || is_after(0, nan) || is_after(nan, nan))) return std::nullopt;
  return NumberOrder{kind, is_descending};
}

}  // namespace

Expr SortKey::of(const Expr& value) const {
  return let("x", value, [&](const Expr& named) { return substitute(number, {{element, named}}); });
}

std::optional<SortKey> find_sort_key(const Sort& sort) {
  const Traits& cost = traits(sort.compare.body);
  if (cost.may_fail || cost.has_check || cost.has_loop) return std::nullopt;
  const std::optional<Expr> comparison = ComparisonExpander()(sort.compare.body);
  if (!comparison) return std::nullopt;
  const Expr& left = sort.compare.parameters[0];
  const Expr& right = sort.compare.parameters[1];
  std::optional<SortKey> found;
  const auto try_key = [&](const Expr& key, const Expr& other) {
    if (found || !mentions(key, left) || mentions(key, right)) return;
    if (!equivalent(substitute(key, {{left, right}}), other)) return;
    std::optional<NumberOrder> order = order_by(*comparison, key, other);
    if (!order) return;
    if (size_of(order->kind) < 4) order->kind = ScalarKind::i32;
    const Expr number = cast(order->kind, key);
    order->gives_positions = !number.is(left);
    found = SortKey{left, number, *order};
  };
  for_each_node(*comparison, [&](const Expr& node) {
    const auto* test = node.as<Binary>();
    if (test == nullptr || !is_comparison(test->op)) return;
    try_key(test->left, test->right);
    try_key(test->right, test->left);
  });
  return found;
}

}  // namespace spotweld::compiler
