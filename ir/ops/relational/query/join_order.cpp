#include "ir/ops/relational/query/join_order.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "ir/ops/relational/query/estimator.h"

namespace spotweld::ir::ops {
namespace {

class JoinOrder {
 public:
  JoinOrder(const QueryNode& product, Estimator& estimator)
      : symbols_(product.symbols), estimator_(estimator), trees_(product.inputs) {
    for (const Conjunct& conjunct : product.as<ProductQuery>()->conjuncts) {
      if (!add_to_classes(conjunct)) others_.push_back(conjunct);
    }
    // Of equal symbols, that of the larger table is the likelier to be part of its unique key.
    for (Exprs& equals : classes_) {
      std::ranges::stable_sort(equals, std::greater(),
                               [&](const Expr& symbol) { return estimator_.rows(*tree_of(symbol)); });
    }
  }

  Query tree() {
    while (trees_.size() > 1) {
      // A join with keys comes before any with none.
      std::optional<std::tuple<bool, double, std::size_t, std::size_t>> best;
      for (std::size_t i = 0; i < trees_.size(); ++i) {
        for (std::size_t k = i + 1; k < trees_.size(); ++k) {
          const Query& both = join_of(trees_[i], trees_[k]);
          const std::tuple choice(join_keys_of(*both).empty(), estimator_.rows(both), i, k);
          if (!best || choice < *best) best = choice;
        }
      }
      const auto [is_cross, size, i, k] = *best;
      trees_[i] = Query(join_of(trees_[i], trees_[k]));
      trees_.erase(trees_.begin() + static_cast<std::ptrdiff_t>(k));
    }
    return trees_[0];
  }

 private:
  [[nodiscard]] std::vector<Query>::const_iterator tree_of(const Expr& symbol) const {
    return std::ranges::find_if(trees_, [&](const Query& tree) { return tree->symbols.contains(symbol); });
  }

  // From a = b and b = c, a join of a and c gets a key too. A class has at most one symbol of each input.
  bool add_to_classes(const Conjunct& conjunct) {
    const Exprs& two = conjunct.operands;
    if (conjunct.kind != Condition::Kind::equal || !symbols_.contains(two[0]) || !symbols_.contains(two[1]) ||
        two[0].type().non_null() != two[1].type().non_null())
      return false;
    Symbols merged(two.begin(), two.end());
    const auto is_tied = [&](const Exprs& equals) {
      return std::ranges::any_of(equals, [&](const Expr& one) { return one.is(two[0]) || one.is(two[1]); });
    };
    for (const Exprs& equals : classes_) {
      if (is_tied(equals)) merged.insert(equals.begin(), equals.end());
    }
    const auto has_several = [&](const Query& tree) { return common_to(merged, tree->symbols).size() > 1; };
    if (std::ranges::any_of(trees_, has_several)) return false;
    std::erase_if(classes_, is_tied);
    classes_.emplace_back(merged.begin(), merged.end());
    return true;
  }

  [[nodiscard]] Conjuncts conjuncts_between(const Query& left, const Query& right) const {
    Conjuncts between;
    for (const Exprs& equals : classes_) {
      const auto first_in = [&](const Query& side) {
        return std::ranges::find_if(equals, [&](const Expr& one) { return side->symbols.contains(one); });
      };
      if (first_in(left) != equals.end() && first_in(right) != equals.end())
        between.push_back(conjuncts_of(Condition::equal(*first_in(left), *first_in(right)))[0]);
    }
    for (const Conjunct& conjunct : others_) {
      const Symbols read = common_to(conjunct.reads, symbols_);
      const std::size_t on_left = common_to(read, left->symbols).size();
      const std::size_t on_right = common_to(read, right->symbols).size();
      if (on_left > 0 && on_right > 0 && on_left + on_right == read.size()) between.push_back(conjunct);
    }
    return between;
  }

  // A table in which keys repeat costs more to build and to probe.
  double cost_of_table(const Query& join) {
    constexpr double kCostOfRepeats = 6;
    Exprs keys;
    for (const JoinKey& key : join_keys_of(*join)) keys.push_back(key.right);
    const Query& built = join->inputs[1];
    return estimator_.rows(built) * (estimator_.seems_unique(built, keys) ? 1 : kCostOfRepeats);
  }

  const Query& join_of(const Query& first, const Query& second) {
    Query& join = joins_[{first, second}];
    if (join) return join;
    const JoinQuery operation{.conjuncts = conjuncts_between(first, second)};
    join = make_query(operation, {first, second});
    const Query swapped = make_query(operation, {second, first});
    if (!operation.conjuncts.empty() ? cost_of_table(swapped) < cost_of_table(join)
                                     : estimator_.rows(first) < estimator_.rows(second))
      join = swapped;
    return join;
  }

  const Symbols& symbols_;
  Estimator& estimator_;
  std::vector<Query> trees_;
  std::vector<Exprs> classes_;  ///< Of symbols that are equal.
  Conjuncts others_;
  std::map<std::pair<Query, Query>, Query> joins_;
};

}  // namespace

Query order_joins(const QueryNode& product, Estimator& estimator) {
  return JoinOrder(product, estimator).tree();
}

}  // namespace spotweld::ir::ops
