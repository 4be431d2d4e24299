#include "ir/ops/relational/query/conjunct.h"

#include <algorithm>
#include <span>

#include "ir/analysis/constants.h"
#include "ir/core/graph.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/numbers/half.h"
#include "ir/ops/scalar/lifted.h"
#include "ir/ops/scalar/ordering.h"

namespace spotweld::ir::ops {
namespace {

using Conditions = std::vector<Condition>;

Expr truth_of(const Condition& condition);

// As a balanced tree, since branches may nest only so deep.
Expr truth_of_parts(std::span<const Condition> parts, bool is_any) {
  if (parts.size() < 2) return parts.empty() ? literal(!is_any) : truth_of(parts[0]);
  const Expr first = truth_of_parts(parts.first(parts.size() / 2), is_any);
  const Expr second = truth_of_parts(parts.subspan(parts.size() / 2), is_any);
  return is_any ? lifted_or(first, second) : lifted_and(first, second);
}

Expr truth_of(const Condition& condition) {
  using enum Condition::Kind;
  const Exprs& operands = condition.operands;
  if (condition.kind == test) return operands[0];
  if (condition.kind == not_distinct) return is_not_distinct(operands[0], operands[1]);
  if (condition.kind != equal) return truth_of_parts(condition.parts, condition.kind == any);
  if (!is_real(operands[0].type().non_null()))
    return lifted_binary(BinaryOp::equal, operands[0], operands[1]);
  return propagate_nulls(operands, [](const Exprs& two) { return is_not_distinct(two[0], two[1]); });
}

bool is_same_condition(const Condition& left, const Condition& right) {
  const auto is_same = [](const Expr& x, const Expr& y) {
    constexpr std::uint32_t kTallestCompared = 12;
    return x.is(y) || (x.data().height <= kTallestCompared && equivalent(x, y));
  };
  return left.kind == right.kind && std::ranges::is_permutation(left.operands, right.operands, is_same) &&
         std::ranges::equal(left.parts, right.parts, is_same_condition);
}

// A check of constants alone, such as that of a cast, fails for all rows or for none.
bool can_raise(const Expr& truth) {
  ExprSet seen;
  for (Exprs waiting = {truth}; !waiting.empty();) {
    const Expr node = waiting.back();
    waiting.pop_back();
    if (!traits(node).may_fail || !seen.insert(node).second) continue;
    if ((node.as<Let>() != nullptr || node.as<Check>() != nullptr) && is_closed(node)) continue;
    const auto* operation = node.as<Binary>();
    const bool divides = operation != nullptr && own_traits(node.data().node).may_fail &&
                         known_scalar(operation->right).value_or(Scalar()).bits == 0;
    if (divides || node.as<Check>() != nullptr) return true;
    for_each_child(node, [&](const Expr& child) { waiting.push_back(child); });
  }
  return false;
}

// (a AND b) OR (a AND c)  =>  a, (b OR c)
Conditions factored(const Condition& condition) {
  if (condition.kind == Condition::Kind::all) {
    Conditions all;
    for (const Condition& part : condition.parts) std::ranges::move(factored(part), std::back_inserter(all));
    return all;
  }
  if (condition.kind != Condition::Kind::any || condition.parts.empty()) return {condition};
  std::vector<Conditions> sides;
  for (const Condition& part : condition.parts) sides.push_back(factored(part));
  Conditions common;
  for (const Condition& candidate : Conditions(sides[0])) {
    const auto is_it = [&](const Condition& other) { return is_same_condition(candidate, other); };
    const auto has_it = [&](const Conditions& side) { return std::ranges::any_of(side, is_it); };
    if (!std::ranges::all_of(sides, has_it) || can_raise(truth_of(candidate))) continue;
    for (Conditions& side : sides) std::erase_if(side, is_it);
    common.push_back(candidate);
  }
  if (std::ranges::any_of(sides, &Conditions::empty)) return common;
  Conditions rest;
  for (Conditions& side : sides) rest.push_back(Condition::all(std::move(side)));
  common.push_back(Condition::any(std::move(rest)));
  return common;
}

}  // namespace

Conjunct Conjunct::with(const std::vector<Binding>& values) const {
  Substitution replace(values);
  Conjunct other = *this;
  other.operands = replace(operands);
  other.truth = replace(truth);
  other.reads = variables_in({other.truth});
  other.can_raise = ops::can_raise(other.truth);
  return other;
}

Conjuncts conjuncts_of(const Condition& condition) {
  Conjuncts conjuncts;
  for (const Condition& part : factored(condition)) {
    const bool is_equality =
        part.kind == Condition::Kind::equal || part.kind == Condition::Kind::not_distinct;
    const Expr truth = truth_of(part);
    conjuncts.push_back({is_equality ? part.kind : Condition::Kind::test,
                         is_equality ? part.operands : Exprs(), truth, variables_in({truth}),
                         part.selectivity, can_raise(truth)});
  }
  return conjuncts;
}

}  // namespace spotweld::ir::ops
