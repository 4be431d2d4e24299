#include "ir/ops/relational/query/join_planner.h"

#include <algorithm>
#include <array>
#include <utility>

#include "ir/ops/basic/nulls.h"
#include "ir/ops/relational/query/join_table.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/scalar/lifted.h"
#include "ir/ops/sequence/idioms.h"

namespace spotweld::ir::ops {
namespace {

// A table of the left side must also note which of its rows have matched.
constexpr double kCostOfMarking = 2;
constexpr double kLeastRowsToFilter = 1 << 14;
constexpr double kMostShareToFilter = 0.5;
// A table of fewer keys is quickly made, and stays in the cache.
constexpr double kLeastRowsToRank = 1 << 11;
constexpr double kLongestShortGroup = 8;

Expr negation(const Expr& truth) { return unary(UnaryOp::invert, truth); }

class JoinPlanner {
 public:
  JoinPlanner(Planner& planner, const QueryNode& node, const Symbols& wanted)
      : planner_(planner),
        names_(planner.names),
        estimator_(planner.estimator),
        join_(*node.as<JoinQuery>()),
        wanted_(wanted),
        probed_(node.inputs[0]),
        built_(node.inputs[1]),
        keys_(join_keys_of(node)) {
    using enum JoinType;
    for (const Conjunct& conjunct : join_.conjuncts) {
      if (!as_join_key(conjunct, probed_->symbols, built_->symbols)) residuals_.push_back(conjunct);
    }
    const bool may_swap = !join_.keeps_order && !keys_.empty() && join_.type != inner && join_.type != mark &&
                          join_.type != single;
    const double cost = join_.type == full ? 1 : kCostOfMarking;
    is_swapped_ = may_swap && estimator_.rows(probed_) * cost < estimator_.rows(built_);
    if (is_swapped_) {
      std::swap(probed_, built_);
      for (JoinKey& key : keys_) std::swap(key.left, key.right);
    }
    make_keys();
    for (const auto* columns : {&join_.left_columns, &join_.right_columns}) {
      for (const auto& [symbol, value] : *columns) {
        if (wanted.contains(symbol)) shown_ = united(std::move(shown_), variables_in({value}));
      }
    }
    shown_ = united(std::move(shown_), wanted);
    for (const Conjunct& conjunct : residuals_) tested_ = united(std::move(tested_), conjunct.reads);
    needed_ = united(shown_, tested_);
    for (const JoinKey& key : keys_)
      needed_ = united(std::move(needed_), variables_in({key.left, key.right}));
  }

  Pipeline plan() {
    switch (join_.type) {
      case JoinType::inner:
        return plan_inner();
      case JoinType::semi:
      case JoinType::anti:
        return is_swapped_ ? plan_marked_table() : plan_semi();
      case JoinType::mark:
        return plan_mark();
      default:
        return is_swapped_ || join_.type == JoinType::full ? plan_with_unmatched_table() : plan_left();
    }
  }

 private:
  // A time or a decimal that the table's type cannot hold matches nothing there.
  void make_keys() {
    if (keys_.empty()) return;
    std::array<Exprs, 2> parts;
    std::array<std::optional<Expr>, 2> are_valid;
    for (const JoinKey& key : keys_) {
      const Exprs given = {key.nulls_match ? key.left : as_key_of(key.left, key.right.type()), key.right};
      const Exprs two = unify(given);
      for (const std::size_t side : {0, 1}) {
        parts[side].push_back(key.nulls_match ? two[side] : payload(two[side]));
        if (key.nulls_match || !given[side].type().is_nullable()) continue;
        are_valid[side] = are_valid[side] ? *are_valid[side] & is_valid(given[side]) : is_valid(given[side]);
      }
    }
    const auto whole = [](const Exprs& values) { return values.size() == 1 ? values[0] : tuple(values); };
    sought_ = TableKey{whole(parts[0]), are_valid[0]};
    key_ = TableKey{whole(parts[1]), are_valid[1]};
  }

  [[nodiscard]] std::optional<TableKey> sought_in(const Pipeline& probe) const {
    return sought_ ? std::optional(sought_->in(probe)) : std::nullopt;
  }

  [[nodiscard]] std::optional<Expr> residual_in(const Pipeline& probe) const {
    std::optional<Expr> all;
    for (const Conjunct& conjunct : residuals_) {
      const Expr holds = is_true("join", conjunct.truth);
      all = all ? logical_and(*all, holds) : holds;
    }
    return all ? std::optional(probe(*all)) : std::nullopt;
  }

  bool seems_unique() {
    Exprs keys;
    for (const JoinKey& key : keys_) keys.push_back(key.right);
    if (join_.keeps_order) return false;
    return keys.empty() ? estimator_.rows(built_) <= 1 : estimator_.seems_unique(built_, keys);
  }

  double share_matched() { return join_.keeps_order ? 1 : estimator_.share_matched(probed_, built_, keys_); }

  // The share of the probed rows that a bitmap of the key would keep, if it pays to filter them so.
  std::optional<double> share_to_filter(const JoinKey& key) {
    const bool drops_unmatched = join_.type == JoinType::inner || join_.type == JoinType::semi ||
                                 (is_swapped_ && join_.type != JoinType::full);
    if (!drops_unmatched) return std::nullopt;
    const double share = estimator_.share_matched(probed_, built_, {key});
    const bool pays = share <= kMostShareToFilter && estimator_.rows(probed_) >= kLeastRowsToFilter;
    return pays ? std::optional(share) : std::nullopt;
  }

  // A bitmap's words must be fewer than the rows that gain by it.
  bool pays_to_rank(const JoinKey& key) {
    const double rows = estimator_.rows(built_);
    if (keys_.size() > 1 || rows < kLeastRowsToRank) return false;
    const double span = estimator_.profile(built_, key.right).span;
    return span < KeyBitmap::kWidestSpan && span < 128 * rows + 8 * estimator_.rows(probed_);
  }

  // Plans the table's side, and then the other, of which that removes rows.
  std::pair<Pipeline, Pipeline> plan_sides(bool stores_rows, bool keeps_invalid = false) {
    Pipeline rows = planner_.plan(built_, needed_);
    const auto store = [&] {
      if (rows.is_indexable()) return;
      if (key_ && key_->is_valid && !keeps_invalid)
        rows.add_steps({PipelineStep::keep(rows(*key_->is_valid), 1)});
      rows = rows.indexable(needed_, names_);
    };
    if (stores_rows) store();
    Query probed = estimator_.ordered(probed_);
    for (const JoinKey& key : keys_) {
      if (join_.keeps_order || key.nulls_match || !fits_bitmap(key.right, key.left)) continue;
      const std::optional<double> share = share_to_filter(key);
      const bool ranks = pays_to_rank(key);
      if (!share && !ranks) continue;
      store();
      const KeyBitmap bitmap(rows, key.right, ranks, names_);
      if (ranks) ranks_ = bitmap;
      if (!share) continue;
      probed = restricted(probed, conjuncts_of(Condition::test(bitmap.may_hold(key.left), *share))[0]);
      share_kept_ *= *share;
    }
    return {std::move(rows), planner_.plan(probed, needed_)};
  }

  KeyIndex index_of(const Pipeline& rows) { return {rows, *key_, ranks_, names_}; }

  JoinTable table_of(const Pipeline& rows, const Symbols& wanted) {
    const bool is_unique = rows.is_indexable() && seems_unique();
    const bool has_index = key_ && (is_unique || ranks_);
    return {rows, key_, has_index ? std::optional(index_of(rows)) : std::nullopt, wanted, is_unique, names_};
  }

  bool has_short_groups() {
    if (join_.keeps_order) return false;
    double keys = 1;
    for (const JoinKey& key : keys_) keys *= estimator_.distinct(built_, key.right);
    return estimator_.rows(built_) <= kLongestShortGroup * keys;
  }

  void add_matches(Pipeline& probe, const JoinTable& table) {
    table.expand(probe, sought_in(probe), std::min(share_matched() / share_kept_, 1.0), has_short_groups());
    probe.define(table.values());
    if (const auto residual = residual_in(probe)) probe.add_steps({PipelineStep::keep(*residual, 1)});
  }

  Expr add_matches_or_none(Pipeline& probe, const JoinTable& table) {
    const std::optional<TableKey> sought = sought_in(probe);
    probe.define(table.values());
    return table.expand_outer(probe, sought, residual_in(probe), join_.type == JoinType::single);
  }

  Expr has_match(Pipeline& probe, const Pipeline& rows) {
    if (key_ && residuals_.empty()) return index_of(rows).contains(*sought_in(probe));
    const JoinTable table = table_of(rows, tested_);
    Pipeline both = probe;
    both.define(table.values());
    return table.test(probe, sought_in(probe), residual_in(both).value_or(literal(true)), literal(true));
  }

  void define_or_null(Pipeline& rows, const std::vector<Binding>& columns, const Expr& is_present) const {
    for (const auto& [symbol, value] : columns) {
      if (wanted_.contains(symbol))
        rows.define(symbol, if_else(is_present, rows(value), null_of(value.type())));
    }
  }

  Pipeline plan_inner() {
    auto [rows, probe] = plan_sides(seems_unique());
    add_matches(probe, table_of(rows, united(shown_, tested_)));
    return probe;
  }

  Pipeline plan_left() {
    auto [rows, probe] = plan_sides(seems_unique());
    const Expr is_matched = add_matches_or_none(probe, table_of(rows, united(shown_, tested_)));
    define_or_null(probe, join_.right_columns, is_matched);
    return probe;
  }

  Pipeline plan_semi() {
    auto [rows, probe] = plan_sides(!residuals_.empty() && seems_unique());
    const Expr is_matched = has_match(probe, rows);
    probe.add_steps({join_.type == JoinType::semi
                         ? PipelineStep::keep(is_matched, std::min(share_matched() / share_kept_, 1.0))
                         : PipelineStep::keep(negation(is_matched), 1)});
    return probe;
  }

  // With no match, the mark is null if the condition is for some row. If only keys can be null, then a row
  // whose own are not need be compared only with the rows that have a null.
  Pipeline plan_mark() {
    auto [rows, probe] = plan_sides(true, true);
    const Expr is_matched = has_match(probe, rows);
    Expr truth = literal(true);
    for (const Conjunct& conjunct : join_.conjuncts) truth = lifted_and(truth, conjunct.truth);
    if (!truth.type().is_nullable()) {
      probe.define(*join_.mark, to_nullable(is_matched));
      return probe;
    }
    const auto may_be_null_among = [&](const Pipeline& suspects, const std::optional<TableKey>& key,
                                       const std::optional<TableKey>& sought, const Expr& only_if) {
      const JoinTable table(suspects, key, std::nullopt, needed_, false, names_);
      Pipeline both = probe;
      both.define(table.values());
      return table.test(probe, sought, both(is_null(truth)), only_if & negation(is_matched));
    };
    const std::optional<TableKey> sought = sought_in(probe);
    const Expr lacks_key = sought && sought->is_valid ? negation(*sought->is_valid) : literal(!sought);
    Expr is_unknown = may_be_null_among(rows, std::nullopt, std::nullopt, lacks_key);
    if (key_ && key_->is_valid) {
      Pipeline with_nulls = rows;
      with_nulls.add_steps({PipelineStep::keep(negation(rows(*key_->is_valid)), 1)});
      is_unknown =
          is_unknown | may_be_null_among(with_nulls, std::nullopt, std::nullopt, negation(lacks_key));
    }
    if (key_ && !residuals_.empty())
      is_unknown = is_unknown | may_be_null_among(rows, key_, sought, literal(true));
    probe.define(*join_.mark, valid_when(is_matched, negation(is_unknown)));
    return probe;
  }

  // For each position below `count`, whether some row of `probe` has it. A negative one is passed over.
  Expr marks_of(const Pipeline& probe, const Expr& position, const Expr& count) {
    return names_("marks",
                  probe.run(vecmerger(repeated(literal(false), count), BinaryOp::max), [&](const Expr& b) {
                    return if_else(position >= 0, merge(b, tuple({position, literal(true)})), b);
                  }));
  }

  // The rows of the table that some row of the other side matches, or that none does.
  Pipeline plan_marked_table() {
    auto [rows, probe] = plan_sides(true, true);
    std::optional<Expr> is_matched;
    if (residuals_.empty()) {
      const KeyIndex index = index_of(rows);
      const Expr marks = marks_of(probe, index.find(*sought_in(probe)), index.count());
      const TableKey own = key_->in(rows);
      is_matched = own.if_valid(lookup(marks, index.find(own)), literal(false));
    } else {
      rows.define(number_, rows.index());
      add_matches(probe, table_of(rows, united(tested_, {number_})));
      is_matched = rows.add_input(marks_of(probe, probe(number_), rows.count()));
    }
    rows.add_steps(
        {PipelineStep::keep(join_.type == JoinType::semi ? *is_matched : negation(*is_matched), 1)});
    return rows;
  }

  // The pairs, and then the rows of the table that are in none.
  Pipeline plan_with_unmatched_table() {
    auto [rows, probe] = plan_sides(true, true);
    rows.define(number_, rows.index());
    const JoinTable table = table_of(rows, united(tested_, {number_}));
    const Expr partner = variable("partner", ScalarKind::i64);
    if (join_.type == JoinType::full) {
      const Expr is_matched = add_matches_or_none(probe, table);
      probe.define(partner, if_else(is_matched, probe(number_), integer(-1)));
    } else {
      add_matches(probe, table);
      probe.define(partner, probe(number_));
    }
    const Symbols of_probe = common_to(shown_, probed_->symbols);
    const Pipeline pairs = probe.indexable(united(of_probe, {partner}), names_);
    const Expr is_marked = rows.add_input(marks_of(pairs, pairs(partner), rows.count()));
    Pipeline unmatched = rows;
    unmatched.add_steps({PipelineStep::keep(negation(is_marked), 1)});
    const Expr rest = names_("unmatched", unmatched.collect(rows.index()));

    Pipeline all(names_("count", pairs.count() + length(rest)));
    const Expr is_pair = all.index() < pairs.count();
    const Expr number =
        if_else(is_pair, pairs.at(pairs(partner), all.index()), lookup(rest, all.index() - pairs.count()));
    pairs.define_in(all, of_probe, all.index());
    rows.define_in(all, common_to(shown_, built_->symbols), number);
    define_or_null(all, is_swapped_ ? join_.right_columns : join_.left_columns, is_pair);
    define_or_null(all, is_swapped_ ? join_.left_columns : join_.right_columns, number >= 0);
    return all;
  }

  Planner& planner_;
  Names& names_;
  Estimator& estimator_;
  const JoinQuery& join_;
  const Symbols& wanted_;
  Query probed_;
  Query built_;
  bool is_swapped_ = false;    ///< Whether the table is of the left side.
  std::vector<JoinKey> keys_;  ///< With the probed side's on the left.
  Conjuncts residuals_;
  std::optional<TableKey> sought_;
  std::optional<TableKey> key_;
  std::optional<KeyBitmap> ranks_;
  Symbols shown_;                                      ///< What the join's own columns read.
  Symbols tested_;                                     ///< What the residuals read.
  Symbols needed_;                                     ///< Both, and what the keys read.
  double share_kept_ = 1;                              ///< Of the probed rows, by the key filters.
  Expr number_ = variable("number", ScalarKind::i64);  ///< Stands for the position of a row of the table.
};

}  // namespace

Pipeline plan_join(Planner& planner, const QueryNode& join, const Symbols& wanted) {
  return JoinPlanner(planner, join, wanted).plan();
}

}  // namespace spotweld::ir::ops
