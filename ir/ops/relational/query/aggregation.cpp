#include "ir/ops/relational/query/aggregation.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "ir/ops/basic/loops.h"
#include "ir/ops/relational/query/reduction.h"

namespace spotweld::ir::ops {
namespace {

/// One loop fills a builder for all the running totals, and one for each measure that needs more. Each takes
/// every row, so all have their groups in one order.
class Aggregation {
 public:
  Aggregation(const Pipeline& rows, Exprs keys, Names& names)
      : rows_(rows), keys_(std::move(keys)), names_(names) {}

  /// The keys and the measures of a group, over the variables of `groups`.
  std::pair<Exprs, Exprs> add_to(std::optional<Pipeline>& groups, const std::vector<Measure>& measures) {
    std::vector<UnaryFunction> finishes;
    std::vector<std::size_t> sinks;
    for (const Measure& measure : measures) {
      const bool is_plain = has_totals(measure) && !needs_distinct_rows(measure);
      finishes.push_back(is_plain ? add_totals(totals_, measure, keys_.empty()) : nullptr);
      sinks.push_back(is_plain ? 0 : add_sink(measure));
    }
    const bool needs_totals = !totals_.empty() || (builders_.empty() && !keys_.empty());
    const Expr term = totals_.term();
    if (needs_totals) {
      add_keyed(keys_.empty() ? merger(term.type(), totals_.combiner())
                              : dictmerger(key().type(), term.type(), totals_.combiner()),
                term);
    }
    const Exprs built = run();
    if (keys_.empty()) groups.emplace(integer(1));
    const std::optional<Expr> totals =
        needs_totals ? std::optional(group_of(groups, built.back())) : std::nullopt;
    Exprs values;
    for (const Measure& measure : measures) {
      const UnaryFunction& finish = finishes[values.size()];
      values.push_back(finish ? finish(*totals) : from_sink(groups, measure, built[sinks[values.size()]]));
    }
    Exprs keys;
    for (std::size_t i = 0; i < keys_.size(); ++i)
      keys.push_back(keys_.size() == 1 ? *group_key_ : (*group_key_)[i]);
    return {std::move(keys), std::move(values)};
  }

 private:
  [[nodiscard]] Expr key() const { return keys_.size() == 1 ? keys_[0] : tuple(keys_); }

  void add_keyed(const Expr& builder, const Expr& value) {
    builders_.push_back(builder);
    merged_.push_back(keys_.empty() ? value : tuple({key(), value}));
  }

  std::size_t add_sink(const Measure& measure) {
    const Expr element = element_of(measure);
    if (has_totals(measure)) {
      const Expr pair = tuple({key(), element});
      const Expr nothing = tuple({});
      builders_.push_back(dictmerger(pair.type(), nothing.type(), BinaryOp::add));
      merged_.push_back(tuple({pair, nothing}));
    } else {
      add_keyed(keys_.empty() ? appender(element.type()) : groupmerger(key().type(), element.type()),
                element);
    }
    return builders_.size() - 1;
  }

  Exprs run() {
    if (builders_.empty()) return {};
    if (builders_.size() == 1)
      return {names_("groups", rows_.run(builders_[0], [&](const Expr& b) { return merge(b, merged_[0]); }))};
    const Expr all = names_("built", rows_.run(tuple(builders_), [&](const Expr& b) {
      Exprs next;
      for (const Expr& value : merged_) next.push_back(merge(b[next.size()], value));
      return tuple(std::move(next));
    }));
    Exprs each;
    while (each.size() < builders_.size()) each.push_back(names_("groups", all[each.size()]));
    return each;
  }

  // What a keyed builder has for one group.
  Expr group_of(std::optional<Pipeline>& groups, const Expr& built) {
    if (keys_.empty()) return built;
    const Expr all = names_("entries", entries(built));
    if (!groups) groups.emplace(length(all));
    const Expr entry = groups->add_input(all);
    if (!group_key_) group_key_ = entry[0];
    return entry[1];
  }

  Expr from_sink(std::optional<Pipeline>& groups, const Measure& measure, const Expr& built) {
    if (!has_totals(measure)) {
      if (keys_.empty()) return names_("measure", reduce_elements(measure, built, true));
      group_of(groups, built);
      return groups->add_input(names_("measure", map(entries(built), [&](const Expr& entry) {
                                        return reduce_elements(measure, entry[1], false);
                                      })));
    }
    // The distinct pairs of a key and an element are aggregated in turn.
    Pipeline pairs;
    const Expr pair = pairs.add_input(entries(built))[0];
    Exprs keys;
    for (std::size_t i = 0; i < keys_.size(); ++i) keys.push_back(keys_.size() == 1 ? pair[0] : pair[0][i]);
    Aggregation again(pairs, std::move(keys), names_);
    const Expr value = again.add_to(groups, {over_element(measure, pair[1])}).second[0];
    if (!group_key_) group_key_ = again.group_key_;
    return value;
  }

  const Pipeline& rows_;
  Exprs keys_;
  Names& names_;
  Totals totals_;
  Exprs builders_;
  Exprs merged_;
  std::optional<Expr> group_key_;
};

}  // namespace

Pipeline aggregated(const Pipeline& rows, const std::vector<Binding>& keys,
                    const std::vector<Measure>& measures, const Exprs& results, Names& names) {
  // One substitution for all, so that what they share is still shared.
  Substitution actual = rows.substitution();
  Exprs key_values;
  for (const Binding& key : keys) key_values.push_back(actual(key.value));
  std::vector<Measure> own;
  for (const Measure& measure : measures) own.push_back(with_operands(measure, actual(operands_of(measure))));
  std::optional<Pipeline> groups;
  const auto [group_keys, values] = Aggregation(rows, std::move(key_values), names).add_to(groups, own);
  for (std::size_t i = 0; i < keys.size(); ++i) groups->define(keys[i].variable, group_keys[i]);
  for (std::size_t i = 0; i < results.size(); ++i) groups->define(results[i], values[i]);
  return *std::move(groups);
}

}  // namespace spotweld::ir::ops
