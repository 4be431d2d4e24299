#include "ir/ops/relational/query/planner.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include "ir/core/graph.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/relational/query/aggregation.h"
#include "ir/ops/relational/query/choose_grouping.h"
#include "ir/ops/relational/query/join_planner.h"
#include "ir/ops/relational/query/reduction.h"
#include "ir/ops/relational/query/row_order.h"
#include "ir/ops/relational/query/scan.h"
#include "ir/ops/relational/query/window_columns.h"

namespace spotweld::ir::ops {
namespace {

// Branches nest only so deep.
constexpr std::size_t kMostNestedTests = 16;

/// Plans one node, whose operation is the argument.
struct NodePlanner {
  Planner& planner;
  const Query& query;
  const Symbols& wanted;

  [[nodiscard]] Pipeline input_with(const Exprs& read) const {
    return planner.plan(query->inputs[0], united(wanted, variables_in(read)));
  }

  Pipeline operator()(const ScanQuery& scan) const { return scan_pipeline(scan, wanted); }
  Pipeline operator()(const ProductQuery& /*product*/) const {
    return planner.plan(planner.estimator.ordered(query), wanted);
  }
  Pipeline operator()(const JoinQuery& /*join*/) const { return plan_join(planner, *query, wanted); }

  // Plain arithmetic is tested first and at once, then what looks into vectors, and last what can fail.
  Pipeline operator()(const FilterQuery& filter) const {
    enum Cost : std::uint8_t { kArithmetic, kLookup, kWalk, kCanRaise };
    Exprs truths;
    for (const Conjunct& conjunct : filter.conjuncts) truths.push_back(is_true("filter", conjunct.truth));
    Pipeline rows = input_with(truths);
    truths = rows(truths);
    std::vector<std::tuple<Cost, double, std::size_t>> order;
    for (const Conjunct& conjunct : filter.conjuncts) {
      const Traits& own = traits(truths[order.size()]);
      const bool reads_vectors = std::ranges::any_of(common_to(conjunct.reads, query->symbols),
                                                     [](const Expr& one) { return !is_flat(one.type()); });
      const Cost cost = conjunct.can_raise             ? kCanRaise
                        : reads_vectors                ? kWalk
                        : own.may_fail || own.has_loop ? kLookup
                                                       : kArithmetic;
      const bool may_move = cost != kArithmetic && cost != kCanRaise && filter.conjuncts.size() > 1;
      order.emplace_back(cost, may_move ? planner.estimator.selectivity(query->inputs[0], {conjunct}) : 0,
                         order.size());
    }
    std::ranges::sort(order);
    for (std::size_t next = 0, steps = 0; next < order.size(); ++steps) {
      Conjuncts tested;
      Exprs parts;
      do {
        tested.push_back(filter.conjuncts[std::get<2>(order[next])]);
        parts.push_back(truths[std::get<2>(order[next])]);
        ++next;
      } while (next < order.size() && (std::get<0>(order[next]) == kArithmetic || steps >= kMostNestedTests));
      Expr all = parts[0];
      for (std::size_t i = 1; i < parts.size(); ++i)
        all = steps == 0 ? all & parts[i] : logical_and(all, parts[i]);
      rows.add_steps({PipelineStep::keep(all, planner.estimator.selectivity(query->inputs[0], tested))});
    }
    return rows;
  }

  Pipeline operator()(const AggregateQuery& groups) const {
    Exprs read;
    for (const Binding& key : groups.keys) read.push_back(key.value);
    std::vector<Measure> measures;
    Exprs results;
    for (std::size_t i = 0; i < groups.measures.size(); ++i) {
      if (!wanted.contains(groups.results[i])) continue;
      measures.push_back(groups.measures[i]);
      results.push_back(groups.results[i]);
      std::ranges::move(operands_of(measures.back()), std::back_inserter(read));
    }
    const Pipeline rows = planner.plan(query->inputs[0], variables_in(read));
    return aggregated(rows, groups.keys, measures, results, planner.names,
                      choose_grouping(query, planner.estimator));
  }

  Pipeline operator()(const WindowQuery& windowed) const {
    Window window{windowed.window.partition, windowed.window.order, {}};
    Exprs results;
    for (std::size_t i = 0; i < windowed.results.size(); ++i) {
      if (!wanted.contains(windowed.results[i])) continue;
      window.functions.push_back(windowed.window.functions[i]);
      results.push_back(windowed.results[i]);
    }
    if (results.empty()) return input_with({});
    const Symbols read = united(wanted, variables_in(operands_of(window)));
    Pipeline rows = planner.plan(query->inputs[0], read).indexable(read, planner.names);
    add_window_columns(rows, window, results, planner.estimator.rows(query), planner.names);
    return rows;
  }

  Pipeline operator()(const SortQuery& sorted) const {
    Exprs keys;
    for (const SortKey& key : sorted.keys) keys.push_back(key.value);
    const Pipeline rows = input_with(keys).indexable(united(wanted, variables_in(keys)), planner.names);
    const Expr start = min(rows.count(), sorted.offset);
    const Expr end = sorted.count ? min(rows.count(), sorted.offset + *sorted.count) : rows.count();
    Pipeline fetched(planner.names("count", end - start));
    if (keys.empty()) {
      rows.define_in(fetched, wanted, fetched.index() + start);
      return fetched;
    }
    const Expr positions =
        sorted.count
            ? leading_positions(rows, sorted.keys, end)
            : sorted_positions(rows, sorted.keys, planner.estimator.rows(query->inputs[0]), planner.names);
    const Expr kept = sorted.offset > 0 ? slice(positions, start, end - start) : positions;
    rows.define_in(fetched, wanted, fetched.add_input(planner.names("positions", kept)));
    return fetched;
  }

  Pipeline operator()(const UnionQuery& all) const {
    std::optional<Expr> builder;
    Exprs symbols;
    for (std::size_t i = 0; i < query->inputs.size(); ++i) {
      symbols.clear();
      Exprs values;
      for (const auto& [symbol, value] : all.columns[i]) {
        if (!wanted.contains(symbol)) continue;
        symbols.push_back(symbol);
        values.push_back(value);
      }
      Pipeline rows = planner.plan(query->inputs[i], variables_in(values));
      values = rows(values);
      if (query->inputs.size() == 1) {
        rows.redefine({});
        for (std::size_t k = 0; k < symbols.size(); ++k) rows.define(symbols[k], values[k]);
        return rows;
      }
      const Expr part = planner.names("part", rows.collect(tuple(values)));
      builder = merge_all(part, builder.value_or(appender(part.type().element())));
    }
    const Expr whole = planner.names("rows", result(*builder));
    Pipeline rows(length(whole));
    const Expr row = rows.add_input(whole);
    for (std::size_t k = 0; k < symbols.size(); ++k) rows.define(symbols[k], row[k]);
    return rows;
  }
};

}  // namespace

Pipeline Planner::plan(const Query& query, const Symbols& wanted) {
  const Symbols own = common_to(wanted, query->symbols);
  Pipeline rows = std::visit(NodePlanner{*this, query, own}, query->operation);
  if (!rows.has_steps() && query->as<AggregateQuery>() == nullptr) rows.expect_rows(estimator.rows(query));
  return rows;
}

}  // namespace spotweld::ir::ops
