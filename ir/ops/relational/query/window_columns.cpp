#include "ir/ops/relational/query/window_columns.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "ir/core/combiner.h"
#include "ir/graph/bind.h"
#include "ir/ops/basic/indices.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/relational/query/aggregation.h"
#include "ir/ops/relational/query/key_index.h"
#include "ir/ops/relational/query/reduction.h"
#include "ir/ops/relational/query/row_order.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/combiners.h"
#include "ir/ops/scalar/lifted.h"
#include "ir/ops/sequence/idioms.h"

namespace spotweld::ir::ops {
namespace {

using WindowKind = WindowFunction::Kind;

// No table is this long, and adding a position to it cannot wrap.
constexpr std::int64_t kFarthestRow = std::int64_t{1} << 60U;

bool may_frame_be_empty(const Frame& frame) {
  return frame.start.value_or(0) > 0 || frame.end.value_or(0) < 0;
}

bool sees_whole_partition(const WindowFunction& function, const Window& window) {
  const Frame& frame = function.frame;
  const bool are_all_peers = window.order.empty() && frame.unit == Frame::Unit::range;
  const AggregateFunction which = function.measure.function;
  const bool needs_order =
      !window.order.empty() && (which == AggregateFunction::first || which == AggregateFunction::last ||
                                which == AggregateFunction::string_agg);
  return function.kind == WindowKind::aggregate && !needs_order &&
         (are_all_peers || (!frame.start && !frame.end));
}

/// The rows in the window's order. A *place* is a position in that order.
class SortedWindow {
 public:
  SortedWindow(const Pipeline& rows, const Window& window, double expected_rows, Names& names)
      : rows_(rows), names_(names), sorted_(rows.count()) {
    std::vector<SortKey> keys;
    for (const Expr& key : window.partition) keys.push_back({key});
    keys.insert(keys.end(), window.order.begin(), window.order.end());
    positions_ = names("positions", sorted_positions(rows, keys, expected_rows, names));
    Pipeline gathered;
    const Symbols read = variables_in(operands_of(window));
    rows.define_in(gathered, read, gathered.add_input(*positions_));
    sorted_ = gathered.indexable(read, names);
    Exprs values = window.partition;
    partitions_ = runs_of(values);
    for (const SortKey& key : window.order) values.push_back(key.value);
    peers_ = runs_of(values);
  }

  /// For each of the given rows, in their own order, a struct of the functions' values.
  Expr columns(const std::vector<WindowFunction>& functions) {
    Exprs values;
    for (const WindowFunction& function : functions) values.push_back(value_of(function));
    const Expr by_place = names_("windowed", sorted_.collect(tuple(values)));
    const Expr pairs =
        map_with_index(*positions_, [](const Expr& place, const Expr& row) { return tuple({row, place}); });
    const Expr places = collect(pairs, vecmerger(repeated(integer(0), rows_.count()), BinaryOp::add));
    return map(places, [&](const Expr& place) { return lookup(by_place, place); });
  }

  /// Of the row at the sorted pipeline's index.
  Expr value_of(const WindowFunction& function) {
    using enum WindowKind;
    const Expr start = partitions_->start;
    const Expr before = place() - start;
    const Expr size = partitions_->end - start;
    const auto real = [](const Expr& x) { return cast(ScalarKind::f64, x); };
    switch (function.kind) {
      case row_number:
        return before + 1;
      case rank:
        return peers_->start - start + 1;
      case dense_rank:
        return peers_->number - sorted_.at(peers_->number, start) + 1;
      case percent_rank:
        return real(peers_->start - start) / real(max(size - 1, 1));
      case cume_dist:
        return real(peers_->end - start) / real(size);
      case ntile:
        return bucket_of(before, size, sorted_(function.arguments[0]));
      case lag:
      case lead:
        return shifted(function);
      case aggregate:
        return aggregate_of(function);
      default:
        return picked(function);
    }
  }

 private:
  /// Of the run of equal keys that a row is in.
  struct Run {
    Expr number;
    Expr start;
    Expr end;
  };

  [[nodiscard]] const Expr& place() const { return sorted_.index(); }

  Run runs_of(const Exprs& keys) {
    if (keys.empty()) return {integer(0), integer(0), rows_.count()};
    const Expr key = sorted_(tuple(keys));
    const Expr is_new = (place() == 0) | is_false(is_not_distinct(sorted_.at(key, max(place() - 1, 0)), key));
    const Expr flags = names_("flags", sorted_.collect(is_new));
    const Expr starts = for_each(
        flags, appender(ScalarKind::i64),
        [](const Expr& b, const Expr& i, const Expr& flag) { return if_else(flag, merge(b, i), b); });
    const Expr bounds = names_("bounds", result(merge(starts, rows_.count())));
    const Expr ones = map(flags, [](const Expr& flag) { return cast(ScalarKind::i64, flag); });
    const Expr number = sorted_.add_input(names_("runs", scan(ones, BinaryOp::add)));
    return {number, lookup(bounds, number - 1), lookup(bounds, number)};
  }

  // The places from the first up to the second, which is no less.
  [[nodiscard]] std::pair<Expr, Expr> bounds_of(const Frame& frame) const {
    const auto bound = [&](std::int64_t offset, std::int64_t past, const Expr& of_peers) {
      if (frame.unit == Frame::Unit::range) return of_peers;
      const Expr there = place() + (std::clamp(offset, -kFarthestRow, kFarthestRow) + past);
      return min(max(there, partitions_->start), partitions_->end);
    };
    const Expr low = frame.start ? bound(*frame.start, 0, peers_->start) : partitions_->start;
    return {low, max(frame.end ? bound(*frame.end, 1, peers_->end) : partitions_->end, low)};
  }

  static Expr positive(std::string_view operation, const Expr& given) {
    const Expr number = as_index(operation, "the count", given);
    const Failure failure{ErrorCode::invalid_value, std::string(operation),
                          "the count is {0}, but must be positive"};
    return min(require(number > 0, number, failure, {number}), kFarthestRow);
  }

  // The first buckets have one row more than the rest.
  static Expr bucket_of(const Expr& before, const Expr& size, const Expr& buckets) {
    return propagate_nulls({buckets}, [&](const Exprs& one) {
      const Expr count = positive("ntile", one[0]);
      const Expr small = size / count;
      const Expr large = size % count;
      const Expr in_large = large * (small + 1);
      return if_else(before < in_large, before / (small + 1), large + (before - in_large) / max(small, 1)) +
             1;
    });
  }

  [[nodiscard]] Expr shifted(const WindowFunction& function) const {
    const Exprs arguments = sorted_(function.arguments);
    const Expr fallback = arguments.size() > 2 ? arguments[2] : null_of(arguments[0].type());
    if (!common_type(arguments[0].type(), fallback.type())) {
      type_error("lag", fmt::format("{} cannot stand in for {}", fallback.type().to_string(),
                                    arguments[0].type().to_string()));
    }
    return propagate_nulls({arguments.size() > 1 ? arguments[1] : integer(1)}, [&](const Exprs& one) {
      const Expr offset = max(min(as_index("lag", "the offset", one[0]), kFarthestRow), -kFarthestRow);
      const Expr there = function.kind == WindowKind::lag ? place() - offset : place() + offset;
      return lifted_if((there >= partitions_->start) & (there < partitions_->end),
                       sorted_.at(arguments[0], there), fallback);
    });
  }

  [[nodiscard]] Expr picked(const WindowFunction& function) const {
    const Exprs arguments = sorted_(function.arguments);
    const std::pair<Expr, Expr> bounds = bounds_of(function.frame);
    const auto value_at = [&](const Expr& there, bool may_miss) {
      const Expr value = sorted_.at(arguments[0], there);
      if (!may_miss) return value;
      return if_else((there >= bounds.first) & (there < bounds.second), to_nullable(value),
                     null_of(value.type()));
    };
    if (function.kind != WindowKind::nth_value) {
      return value_at(function.kind == WindowKind::first_value ? bounds.first : bounds.second - 1,
                      may_frame_be_empty(function.frame));
    }
    return propagate_nulls({arguments[1]}, [&](const Exprs& one) {
      return value_at(bounds.first + positive("nth_value", one[0]) - 1, true);
    });
  }

  // The totals from the start of each row's partition up to the row, or else from its end, with the last row
  // first.
  Expr running(const Totals& totals, bool is_reversed) {
    const Expr restarts = is_reversed ? place() + 1 == partitions_->end : place() == partitions_->start;
    const Expr own = tuple({restarts, totals.term()});
    const BuilderType inner = *as_builder(merger(own[1].type(), totals.combiner(is_reversed)).type());
    const auto combine = [&](const Expr& x, const Expr& y) {
      Names both;
      const Expr earlier = both("earlier", x[1]);
      const Expr later = both("later", y[1]);
      return both.in(tuple({x[0] | y[0], if_else(y[0], later, combine_code(inner, earlier, later))}));
    };
    const Expr terms = sorted_.collect(is_reversed ? sorted_.at(own, rows_.count() - 1 - place()) : own);
    return names_("running",
                  scan(terms, custom_combiner(tuple({literal(false), totals.identity()}), combine, false)));
  }

  Expr aggregate_of(const WindowFunction& function) {
    const Measure measure = with_operands(function.measure, sorted_(operands_of(function.measure)));
    const Frame& frame = function.frame;
    const auto [low, high] = bounds_of(frame);
    if (!has_totals(measure) || needs_distinct_rows(measure) || (frame.start && frame.end)) {
      const Expr elements = names_("elements", sorted_.collect(element_of(measure)));
      return reduce_elements(measure, slice(elements, low, high - low), may_frame_be_empty(frame));
    }
    Totals totals;
    const UnaryFunction finish = add_totals(totals, measure, may_frame_be_empty(frame));
    const bool is_reversed = frame.start.has_value();
    const Expr state =
        lookup(running(totals, is_reversed), is_reversed ? rows_.count() - 1 - low : high - 1)[1];
    return finish(may_frame_be_empty(frame) ? if_else(high > low, state, totals.identity()) : state);
  }

  const Pipeline& rows_;
  Names& names_;
  Pipeline sorted_;
  std::optional<Expr> positions_;  ///< Of the row at each place.
  std::optional<Run> partitions_;
  std::optional<Run> peers_;
};

// With no sort: each row looks up its partition's group.
void add_partition_totals(Pipeline& rows, const Exprs& partition, const std::vector<Measure>& measures,
                          const Exprs& results, Names& names) {
  const Expr key = tuple(partition);
  const Expr group_key = variable("key", key.type());
  Exprs own;
  for (const Measure& measure : measures) own.push_back(variable("measure", type_of(measure, false)));
  const Pipeline groups = aggregated(rows, {{group_key, key}}, measures, own, names);
  const KeyIndex index(groups, {group_key, std::nullopt}, std::nullopt, names);
  const Expr values = names("values", groups.collect(groups(tuple(own))));
  const Expr group = lookup(values, index.find({rows(key), std::nullopt}));
  for (std::size_t i = 0; i < results.size(); ++i)
    rows.define(results[i], coerce(group[i], results[i].type()));
}

}  // namespace

Type type_of(const WindowFunction& function) {
  using enum WindowKind;
  const WindowKind kind = function.kind;
  const std::size_t least = kind == nth_value ? 2 : kind >= ntile && kind != aggregate ? 1 : 0;
  const std::size_t most = kind == lag || kind == lead ? 3 : least;
  if (function.arguments.size() < least || function.arguments.size() > most)
    type_error("window", fmt::format("a function is given {} arguments, but takes {} to {}",
                                     function.arguments.size(), least, most));
  const Frame& frame = function.frame;
  if (frame.unit == Frame::Unit::range && (frame.start.value_or(0) != 0 || frame.end.value_or(0) != 0))
    throw Error(ErrorCode::unsupported, "window", "a frame of a range cannot have an offset");
  if (kind == aggregate) return type_of(function.measure, may_frame_be_empty(frame));
  Names names;
  const Window window{{}, {}, {function}};
  const Pipeline rows(integer(0));
  return SortedWindow(rows, window, 0, names).value_of(function).type();
}

Exprs operands_of(const Window& window) {
  Exprs operands = window.partition;
  for (const SortKey& key : window.order) operands.push_back(key.value);
  for (const WindowFunction& function : window.functions) {
    std::ranges::move(
        function.kind == WindowKind::aggregate ? operands_of(function.measure) : function.arguments,
        std::back_inserter(operands));
  }
  return operands;
}

void add_window_columns(Pipeline& rows, const Window& window, const Exprs& results, double expected_rows,
                        Names& names) {
  Window ordered{window.partition, window.order, {}};
  std::vector<Measure> measures;
  Exprs of_order;
  Exprs of_partition;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const WindowFunction& function = window.functions[i];
    const bool is_whole = sees_whole_partition(function, window);
    if (is_whole) measures.push_back(function.measure);
    if (!is_whole) ordered.functions.push_back(function);
    (is_whole ? of_partition : of_order).push_back(results[i]);
  }
  if (!measures.empty()) add_partition_totals(rows, window.partition, measures, of_partition, names);
  if (of_order.empty()) return;
  const Expr values =
      names("window", SortedWindow(rows, ordered, expected_rows, names).columns(ordered.functions));
  const Expr own = rows.add_input(values);
  for (std::size_t i = 0; i < of_order.size(); ++i) rows.define(of_order[i], own[i]);
}

}  // namespace spotweld::ir::ops
