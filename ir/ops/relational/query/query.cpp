#include "ir/ops/relational/query/query.h"

#include <algorithm>
#include <utility>

#include "ir/ops/basic/nulls.h"
#include "ir/ops/numbers/half.h"

namespace spotweld::ir::ops {
namespace {

Symbols bound_in(const std::vector<Binding>& bindings) {
  Symbols symbols;
  for (const Binding& binding : bindings) symbols.insert(binding.variable);
  return symbols;
}

Symbols symbols_given(const QueryNode& node) {
  const auto set_of = [](const Exprs& symbols) { return Symbols(symbols.begin(), symbols.end()); };
  if (const auto* source = node.as<ScanQuery>())
    return united(set_of(source->columns), source->position ? Symbols{*source->position} : Symbols());
  if (const auto* all = node.as<UnionQuery>()) return bound_in(all->columns[0]);
  if (const auto* groups = node.as<AggregateQuery>())
    return united(bound_in(groups->keys), set_of(groups->results));
  const Symbols& first = node.inputs[0]->symbols;
  if (const auto* windowed = node.as<WindowQuery>()) return united(first, set_of(windowed->results));
  if (const auto* join = node.as<JoinQuery>(); join != nullptr && join->type != JoinType::inner) {
    Symbols symbols = join->type == JoinType::full ? bound_in(join->left_columns) : first;
    if (join->mark) symbols.insert(*join->mark);
    return united(std::move(symbols), bound_in(join->right_columns));
  }
  Symbols symbols;
  for (const Query& one : node.inputs) symbols = united(std::move(symbols), one->symbols);
  return symbols;
}

// Whether all that `conjunct` reads of `whole` is in `part`.
bool is_local(const Conjunct& conjunct, const QueryNode& whole, const Symbols& part) {
  return std::ranges::all_of(common_to(conjunct.reads, whole.symbols),
                             [&](const Expr& symbol) { return part.contains(symbol); });
}

// The conjunct, and what it says of the symbols that `equalities` tie to the one that it reads.
Conjuncts with_implied(const Conjunct& conjunct, const Symbols& symbols, const Conjuncts& equalities) {
  Conjuncts all = {conjunct};
  const Symbols read = common_to(conjunct.reads, symbols);
  if (read.size() != 1) return all;
  const Expr& symbol = *read.begin();
  const Type& type = symbol.type().non_null();
  // Values of other types may be equal and still differ.
  if (!is_flat(type) || form_of(type) != Form::scalars || is_real(type)) return all;
  Exprs equals = {symbol};
  for (std::size_t next = 0; next < equals.size(); ++next) {
    for (const Conjunct& equality : equalities) {
      if (equality.kind != Condition::Kind::equal) continue;
      const Exprs& two = equality.operands;
      if (!two[0].is(equals[next]) && !two[1].is(equals[next])) continue;
      const Expr& other = two[two[0].is(equals[next]) ? 1 : 0];
      const auto is_other = [&](const Expr& known) { return known.is(other); };
      if (other.as<Variable>() == nullptr || other.type().non_null() != type ||
          std::ranges::any_of(equals, is_other))
        continue;
      equals.push_back(other);
      // A null fails the equality, so it does not matter what its payload gives.
      all.push_back(
          conjunct.with({{symbol, symbol.type().is_nullable() ? to_nullable(other) : payload(other)}}));
    }
  }
  return all;
}

// `conjunct` reads one input only.
Query pushed_into_sides(const QueryNode& node, const Conjunct& conjunct, const Conjuncts& equalities) {
  std::vector<Query> inputs = node.inputs;
  for (const Conjunct& one : with_implied(conjunct, node.symbols, equalities)) {
    const auto side =
        std::ranges::find_if(inputs, [&](const Query& input) { return overlap(one.reads, input->symbols); });
    if (side != inputs.end()) {
      *side = restricted(*side, one);
    } else if (one.truth.is(conjunct.truth)) {
      inputs[0] = restricted(inputs[0], one);
    }
  }
  return make_query(node.operation, std::move(inputs));
}

// Null if the conjunct must be tested on the node's own rows.
Query pushed_into(const QueryNode& node, const Conjunct& conjunct) {
  const auto is_local_to = [&](const Query& input) { return is_local(conjunct, node, input->symbols); };
  const auto over = [&](const Conjunct& below) {
    return make_query(node.operation, {restricted(node.inputs[0], below)});
  };
  if (const auto* product = node.as<ProductQuery>()) {
    if (!conjunct.can_raise && std::ranges::any_of(node.inputs, is_local_to))
      return pushed_into_sides(node, conjunct, product->conjuncts);
    if (conjunct.can_raise) return nullptr;
    ProductQuery more = *product;
    more.conjuncts.push_back(conjunct);
    return make_query(std::move(more), node.inputs);
  }
  if (conjunct.can_raise) return nullptr;
  if (node.as<FilterQuery>() != nullptr) {
    const Query input = pushed_into(*node.inputs[0], conjunct);
    return input ? make_query(node.operation, {input}) : nullptr;
  }
  if (const auto* join = node.as<JoinQuery>()) {
    const bool may_push = join->type == JoinType::inner
                              ? std::ranges::any_of(node.inputs, is_local_to)
                              : join->type != JoinType::full && is_local_to(node.inputs[0]);
    if (!may_push) return nullptr;
    // A null on the right decides a mark, and an equality of two left columns need not hold of an outer join.
    Conjuncts equalities;
    for (const Conjunct& one : join->conjuncts) {
      if (!join->mark && as_join_key(one, node.inputs[0]->symbols, node.inputs[1]->symbols))
        equalities.push_back(one);
    }
    return pushed_into_sides(
        node, conjunct, join->type == JoinType::inner || equalities.size() == 1 ? equalities : Conjuncts());
  }
  if (const auto* groups = node.as<AggregateQuery>()) {
    if (groups->keys.empty() || !is_local(conjunct, node, bound_in(groups->keys))) return nullptr;
    return over(conjunct.with(groups->keys));
  }
  if (const auto* all = node.as<UnionQuery>()) {
    std::vector<Query> inputs;
    for (const Query& input : node.inputs)
      inputs.push_back(restricted(input, conjunct.with(all->columns[inputs.size()])));
    return make_query(node.operation, std::move(inputs));
  }
  const auto* sorted = node.as<SortQuery>();
  return sorted != nullptr && !sorted->drops_rows() ? over(conjunct) : nullptr;
}

}  // namespace

Query make_query(QueryNode::Operation operation, std::vector<Query> inputs) {
  QueryNode node{std::move(operation), std::move(inputs), {}};
  node.symbols = symbols_given(node);
  return std::make_shared<const QueryNode>(std::move(node));
}

Query restricted(const Query& query, const Conjunct& conjunct) {
  if (Query pushed = pushed_into(*query, conjunct)) return pushed;
  const auto* earlier = query->as<FilterQuery>();
  FilterQuery all = earlier != nullptr ? *earlier : FilterQuery();
  all.conjuncts.push_back(conjunct);
  return make_query(std::move(all), {earlier != nullptr ? query->inputs[0] : query});
}

std::optional<JoinKey> as_join_key(const Conjunct& conjunct, const Symbols& left, const Symbols& right) {
  if (conjunct.kind == Condition::Kind::test) return std::nullopt;
  const Symbols first = variables_in({conjunct.operands[0]});
  const Symbols second = variables_in({conjunct.operands[1]});
  const bool nulls_match = conjunct.kind == Condition::Kind::not_distinct;
  const auto fit = [&](const Symbols& of_left, const Symbols& of_right) {
    return !overlap(of_left, right) && !overlap(of_right, left);
  };
  if (fit(first, second)) return JoinKey{conjunct.operands[0], conjunct.operands[1], nulls_match};
  if (fit(second, first)) return JoinKey{conjunct.operands[1], conjunct.operands[0], nulls_match};
  return std::nullopt;
}

std::vector<JoinKey> join_keys_of(const QueryNode& join) {
  std::vector<JoinKey> keys;
  for (const Conjunct& conjunct : join.as<JoinQuery>()->conjuncts) {
    if (auto key = as_join_key(conjunct, join.inputs[0]->symbols, join.inputs[1]->symbols))
      keys.push_back(*std::move(key));
  }
  return keys;
}

}  // namespace spotweld::ir::ops
