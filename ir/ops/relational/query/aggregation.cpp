#include "ir/ops/relational/query/aggregation.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "ir/core/combiner.h"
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
  std::pair<Exprs, Exprs> add_to(std::optional<Pipeline>& groups, const std::vector<Measure>& measures,
                                 const Grouping& grouping) {
    std::vector<UnaryFunction> finishes;
    std::vector<std::size_t> sinks;
    for (const Measure& measure : measures) {
      const bool is_plain = has_totals(measure) && !needs_distinct_rows(measure);
      finishes.push_back(is_plain ? add_totals(totals_, measure, keys_.empty()) : nullptr);
      sinks.push_back(is_plain ? 0 : add_sink(measure));
    }
    std::optional<Expr> totals;
    Exprs built;
    const Grouping::Method method = builders_.empty() ? grouping.method : Grouping::Method::by_value;
    if (method == Grouping::Method::by_handles && totals_.combiner().is_commutative()) {
      const PackedRow handles = packed_keys();
      totals = entry_of(groups, totals_by_handles(handles));
      group_key_ = unpacked_key(handles, *group_key_);
    } else if (method == Grouping::Method::by_position && totals_.combiner().is_commutative()) {
      totals = entry_of(groups,
                        direct_totals(rows_, keys_, grouping.ranges, totals_, grouping.keeps_order, names_));
    } else if (method == Grouping::Method::by_runs && rows_.is_indexable()) {
      totals = entry_of(groups, totals_by_runs());
    } else {
      const bool needs_totals = !totals_.empty() || (builders_.empty() && !keys_.empty());
      const Expr term = totals_.term();
      if (needs_totals)
        add_keyed(keys_.empty() ? merger(term.type(), totals_.combiner()) : totals_table(key()), term);
      built = run();
      if (keys_.empty()) groups.emplace(integer(1));
      if (needs_totals) totals = group_of(groups, built.back());
    }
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

  [[nodiscard]] Expr totals_table(const Expr& key) const {
    return dictmerger(key.type(), totals_.term().type(), totals_.combiner());
  }

  [[nodiscard]] Expr hashed_totals(const Expr& key) const {
    const Expr pair = tuple({key, totals_.term()});
    return entries(rows_.run(totals_table(key), [&](const Expr& b) { return merge(b, pair); }));
  }

  [[nodiscard]] PackedRow packed_keys() const {
    std::vector<Binding> named;
    for (const Expr& one : keys_) named.push_back({variable("key", one.type()), one});
    return rows_.pack(named);
  }

  static Expr unpacked_key(const PackedRow& handles, const Expr& packed, bool only_flat = false) {
    Substitution unpack({{handles.entry, packed}});
    Exprs keys;
    for (const Binding& one : handles.values) {
      if (!only_flat || is_flat(one.value.type())) keys.push_back(unpack(one.value));
    }
    return keys.size() == 1 ? keys[0] : tuple(std::move(keys));
  }

  // Equal strings may lie at different handles. Their groups are merged, unless the other keys already
  // differ.
  Expr totals_by_handles(const PackedRow& handles) {
    const Expr first = names_("entries", hashed_totals(handles.row));
    const auto keyed = [&](const Expr& i, const Expr& entry) {
      return tuple({unpacked_key(handles, entry[0]), i});
    };
    const Expr earliest =
        collect(map_with_index(first, keyed), dictmerger(key().type(), ScalarKind::i64, BinaryOp::min));
    const Expr renamed = map(first, [&](const Expr& entry) {
      const Expr position = lookup(entries(earliest), find(earliest, unpacked_key(handles, entry[0])))[1];
      return tuple({lookup(first, position)[0], entry[1]});
    });
    const Expr merged = entries(collect(renamed, totals_table(handles.row)));
    if (std::ranges::none_of(keys_, [](const Expr& one) { return is_flat(one.type()); })) return merged;
    const Expr others =
        key_set(map(first, [&](const Expr& entry) { return unpacked_key(handles, entry[0], true); }));
    return if_else(length(entries(others)) == length(first), first, merged);
  }

  Expr totals_by_runs() {
    const Expr& row = rows_.index();
    const Expr order = compare(rows_.at(key(), max(row - 1, 0)), key());
    const Expr builders = tuple({appender(ScalarKind::i64), merger(ScalarKind::i32, BinaryOp::max)});
    const Expr found = names_("runs", rows_.run(builders, [&](const Expr& b) {
      return tuple({if_else((order != 0) | (row == 0), merge(b[0], row), b[0]), merge(b[1], order)});
    }));
    const Expr starts = names_("starts", found[0]);
    const Expr term = totals_.term();
    const BuilderType sum = *as_builder(merger(term.type(), totals_.combiner()).type());
    const Expr runs = map_with_index(starts, [&](const Expr& i, const Expr& start) {
      const Expr end = if_else(i + 1 < length(starts), lookup(starts, i + 1), rows_.count());
      const Expr total = iterate(tuple({start, totals_.identity()}), [&](const Expr& state) {
        Names own;
        const Expr earlier = own("earlier", state[1]);
        const Expr later = own("later", rows_.at(term, state[0]));
        return own.in(tuple({tuple({state[0] + 1, combine_code(sum, earlier, later)}), state[0] + 1 < end}));
      });
      return tuple({rows_.at(key(), start), total[1]});
    });
    return if_else(found[1] <= 0, runs, hashed_totals(key()));
  }

  // The value of one group, from a vector of {key, value}.
  Expr entry_of(std::optional<Pipeline>& groups, const Expr& pairs) {
    const Expr all = names_("entries", pairs);
    if (!groups) groups.emplace(length(all));
    const Expr entry = groups->add_input(all);
    if (!group_key_) group_key_ = entry[0];
    return entry[1];
  }

  // What a builder has for one group.
  Expr group_of(std::optional<Pipeline>& groups, const Expr& built) {
    return keys_.empty() ? built : entry_of(groups, entries(built));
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
    const Expr value = again.add_to(groups, {over_element(measure, pair[1])}, {}).second[0];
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
                    const std::vector<Measure>& measures, const Exprs& results, Names& names,
                    const Grouping& grouping) {
  // One substitution for all, so that what they share is still shared.
  Substitution actual = rows.substitution();
  Exprs key_values;
  for (const Binding& key : keys) key_values.push_back(actual(key.value));
  std::vector<Measure> own;
  for (const Measure& measure : measures) own.push_back(with_operands(measure, actual(operands_of(measure))));
  std::optional<Pipeline> groups;
  const auto [group_keys, values] =
      Aggregation(rows, std::move(key_values), names).add_to(groups, own, grouping);
  for (std::size_t i = 0; i < keys.size(); ++i) groups->define(keys[i].variable, group_keys[i]);
  for (std::size_t i = 0; i < results.size(); ++i) groups->define(results[i], values[i]);
  return *std::move(groups);
}

}  // namespace spotweld::ir::ops
