#include "bindings/substrait/relations.h"

#include <algorithm>

#include <fmt/format.h>

#include "bindings/substrait/aggregates.h"
#include "bindings/substrait/expressions.h"

namespace spotweld::substrait {
namespace {

using ir::ops::Relation;

Scope scope_of(const Rows& rows, Reading& reading) { return {reading, rows.columns(), rows.relation}; }

Rows read_filter(const Encoded& encoded, Reading& reading) {
  enum : Tag { kCondition = 3 };
  const Message filter(encoded, "FilterRel", {kCommon, kInput, kCondition, kAdvanced});
  return emitted(
      filtered(read_relation(filter.message(kInput), reading), filter.message(kCondition), reading), filter);
}

Rows with_more_columns(Scope& scope, const std::vector<Typed>& added) {
  scope.columns.insert(scope.columns.end(), added.begin(), added.end());
  return projected(*scope.rows, scope.columns);
}

Rows read_project(const Encoded& encoded, Reading& reading) {
  enum : Tag { kExpressions = 3 };
  const Message project(encoded, "ProjectRel", {kCommon, kInput, kExpressions, kAdvanced});
  Scope scope = scope_of(read_relation(project.message(kInput), reading), reading);
  return emitted(with_more_columns(scope, read_expressions(project.messages(kExpressions), scope)), project);
}

Rows read_window(const Encoded& encoded, Reading& reading) {
  enum : Tag { kFunctions = 3, kPartition, kSorts };
  const Message window(encoded, "ConsistentPartitionWindowRel",
                       {kCommon, kInput, kFunctions, kPartition, kSorts, kAdvanced});
  Scope scope = scope_of(read_relation(window.message(kInput), reading), reading);
  const ir::ops::Window over{values_of(read_expressions(window.messages(kPartition), scope)),
                             read_sort_keys(window.messages(kSorts), scope)};
  return emitted(with_more_columns(scope, read_window_calls(window.messages(kFunctions), over, scope)),
                 window);
}

Rows sorted(const Message& relation, Reading& reading) {
  enum : Tag { kSorts = 3 };
  const Rows rows = read_relation(relation.message(kInput), reading);
  Scope scope{reading, rows.columns()};
  return {rows.relation.sort(read_sort_keys(relation.messages(kSorts), scope)), rows.types};
}

Rows read_sort(const Encoded& encoded, Reading& reading) {
  const Message sort(encoded, "SortRel", {kCommon, kInput, 3, kAdvanced});
  return emitted(sorted(sort, reading), sort);
}

std::optional<std::int64_t> count_in(const Message& relation, Tag tag, Reading& reading) {
  return relation.has(tag) ? read_count(relation.message(tag), reading) : std::nullopt;
}

// Earlier versions give the numbers themselves, with -1 for all the rows.
Rows read_fetch(const Encoded& encoded, Reading& reading) {
  enum : Tag { kOldOffset = 3, kOldCount, kOffset, kCount };
  const Message fetch(encoded, "FetchRel",
                      {kCommon, kInput, kOldOffset, kOldCount, kOffset, kCount, kAdvanced});
  const Rows rows = read_relation(fetch.message(kInput), reading);
  const std::int64_t offset = count_in(fetch, kOffset, reading).value_or(fetch.integer(kOldOffset));
  std::optional<std::int64_t> count = count_in(fetch, kCount, reading);
  if (fetch.has(kOldCount) && fetch.integer(kOldCount) != -1) count = fetch.integer(kOldCount);
  if (offset < 0 || count.value_or(0) < 0) fetch.reject("an offset or a count is negative");
  return emitted({rows.relation.fetch(offset, count), rows.types}, fetch);
}

Rows read_top(const Encoded& encoded, Reading& reading) {
  enum : Tag { kSorts = 3, kOffset, kCount, kMode, kTopAdvanced };
  enum : std::int32_t { kRowsOnly = 1 };
  const Message top(encoded, "TopNRel", {kCommon, kInput, kSorts, kOffset, kCount, kMode, kTopAdvanced});
  if (top.int32(kMode) != 0 && top.int32(kMode) != kRowsOnly) top.refuse("fetching WITH TIES");
  const Rows rows = sorted(top, reading);
  return emitted(
      {rows.relation.fetch(count_in(top, kOffset, reading).value_or(0), count_in(top, kCount, reading)),
       rows.types},
      top, kTopAdvanced);
}

/// The distinct grouping expressions, and each grouping set as positions among them.
struct Groupings {
  std::vector<Encoded> keys;
  std::vector<std::vector<std::size_t>> sets;
};

// Earlier versions write the expressions out in each set, and DataFusion does both.
Groupings read_groupings(const std::vector<Encoded>& sets, const std::vector<Encoded>& keys) {
  enum : Tag { kWrittenOut = 1, kReferences };
  Groupings found{keys};
  for (const Encoded& encoded : sets) {
    const Message grouping(encoded, "Grouping", {kWrittenOut, kReferences});
    std::vector<std::size_t>& set = found.sets.emplace_back();
    for (const std::int32_t position : grouping.int32s(kReferences)) {
      if (position < 0 || position >= std::ssize(keys))
        grouping.reject(fmt::format("there is no grouping expression {}", position));
      set.push_back(position);
    }
    if (grouping.has(kReferences)) continue;
    for (const Encoded& key : grouping.messages(kWrittenOut)) {
      set.push_back(std::ranges::find(found.keys, key.bytes, &Encoded::bytes) - found.keys.begin());
      if (set.back() == found.keys.size()) found.keys.push_back(key);
    }
  }
  return found;
}

Rows read_aggregate(const Encoded& encoded, Reading& reading) {
  enum : Tag { kGroupings = 3, kMeasures, kKeys };
  enum : Tag { kFunction = 1, kFilter };
  const Message aggregate(encoded, "AggregateRel",
                          {kCommon, kInput, kGroupings, kMeasures, kKeys, kAdvanced});
  Scope scope = scope_of(read_relation(aggregate.message(kInput), reading), reading);
  reading.steps.spend(aggregate, std::ssize(aggregate.messages(kGroupings)));
  const Groupings groupings = read_groupings(aggregate.messages(kGroupings), aggregate.messages(kKeys));
  const std::vector<Typed> keys = read_expressions(groupings.keys, scope);

  std::vector<std::optional<Type>> types;
  for (const Typed& key : keys) types.emplace_back(key.type);
  std::vector<ir::ops::Measure> measures;
  for (const Encoded& one : aggregate.messages(kMeasures)) {
    const Message measure(one, "Measure", {kFunction, kFilter});
    TypedMeasure typed = read_measure(measure.message(kFunction), scope);
    if (measure.has(kFilter)) typed.measure.filter = read_expression(measure.message(kFilter), scope).value;
    measures.push_back(typed.measure);
    types.push_back(typed.type);
  }

  const bool has_sets = groupings.sets.size() > 1;
  // Its later relations count on columns other than those that Substrait defines.
  if (has_sets && reading.declarations.is_from_datafusion())
    aggregate.refuse("more than one grouping set from DataFusion");
  const std::set<std::size_t> used = groupings.sets.size() == 1
                                         ? std::set(groupings.sets[0].begin(), groupings.sets[0].end())
                                         : std::set<std::size_t>();
  if (!has_sets && used.size() != keys.size())
    aggregate.reject("a grouping expression is in no grouping set");
  if (has_sets) types.emplace_back();
  const Relation groups = has_sets ? scope.rows->aggregate(values_of(keys), groupings.sets, measures)
                                   : scope.rows->aggregate(values_of(keys), measures);
  std::vector<Typed> columns;
  for (const ir::Expr& column : groups.columns()) columns.push_back(finished(column, types[columns.size()]));
  return emitted(projected(groups, columns), aggregate);
}

Rows read_set(const Encoded& encoded, Reading& reading) {
  using enum ir::ops::SetOperation;
  enum : Tag { kOperation = 3 };
  enum : std::int32_t {
    kMinusPrimary = 1,
    kMinusMultiset,
    kIntersectionPrimary,
    kIntersectionMultiset,
    kUnionDistinct,
    kUnionAll,
    kMinusPrimaryAll,
    kIntersectionMultisetAll
  };
  const Message set(encoded, "SetRel", {kCommon, kInput, kOperation, kAdvanced});
  const std::vector<Encoded> given = set.messages(kInput);
  if (given.size() < 2) set.reject("a set operation needs two inputs");

  std::vector<Relation> inputs;
  std::vector<Type> types;
  for (const Encoded& one : given) {
    const Rows rows = read_relation(one, reading);
    if (inputs.empty()) types = rows.types;
    if (rows.types.size() != types.size())
      one.reject(
          fmt::format("an input has {} columns, and the first has {}", rows.types.size(), types.size()));
    ir::Exprs columns;
    for (const Typed& column : rows.columns())
      columns.push_back(in_full({column.value, types[columns.size()]}));
    inputs.push_back(rows.relation.project(columns));
  }
  // The first input, beside all the others as one.
  const auto combined = [&](ir::ops::SetOperation outer, ir::ops::SetOperation inner) {
    Relation others = inputs[1];
    for (const Relation& next : std::span(inputs).subspan(2)) others = others.combine(inner, next);
    return emitted({inputs[0].combine(outer, others), types}, set);
  };
  switch (set.int32(kOperation)) {
    case kMinusPrimary:
      return combined(except_distinct, union_all);
    case kMinusPrimaryAll:
      return combined(except_all, union_all);
    case kIntersectionPrimary:
      return combined(intersect_distinct, union_all);
    case kIntersectionMultiset:
      return combined(intersect_distinct, intersect_distinct);
    case kIntersectionMultisetAll:
      return combined(intersect_all, intersect_all);
    case kUnionDistinct:
      return combined(union_distinct, union_all);
    case kUnionAll:
      return combined(union_all, union_all);
    case kMinusMultiset:
      set.refuse("the set operation MINUS_MULTISET");
    default:
      set.refuse(fmt::format("the set operation {}", set.int32(kOperation)));
  }
}

// The subtree is read anew, as deep as the reference. So a cycle meets the limit on depth.
Rows read_subtree(const Encoded& encoded, Reading& reading) {
  const std::int32_t position = Message(encoded, "ReferenceRel", {1}).int32(1);
  if (position < 0 || position >= std::ssize(reading.subtrees))
    encoded.reject(fmt::format("there is no relation {}", position));
  Encoded subtree = reading.subtrees[position];
  subtree.depth = encoded.depth + 1;
  reading.repeated_bytes.spend(encoded, std::ssize(subtree.bytes));
  return read_relation(subtree, reading);
}

Rows read_kind(const Encoded& encoded, Reading& reading) {
  enum : Tag { kRead = 1, kFilter, kFetch, kAggregate, kSort, kJoin, kProject, kSet };
  enum : Tag {
    kCross = 12,
    kHashJoin,
    kMergeJoin,
    kWindow = 17,
    kNestedLoopJoin,
    kReference = 21,
    kTop = 23
  };
  const Message relation(encoded, "Rel",
                         {kRead, kFilter, kFetch, kAggregate, kSort, kJoin, kProject, kSet, kCross, kHashJoin,
                          kMergeJoin, kWindow, kNestedLoopJoin, kReference, kTop},
                         {{9, "an ExtensionSingleRel"},
                          {10, "an ExtensionMultiRel"},
                          {11, "an ExtensionLeafRel"},
                          {15, "an ExchangeRel"},
                          {16, "an ExpandRel"},
                          {19, "a WriteRel"},
                          {20, "a DdlRel"},
                          {22, "an UpdateRel"},
                          {24, "a LateralJoinRel"},
                          {25, "a detached relation"}});
  const Tag kind = relation.choice();
  const Encoded body = relation.message(kind);
  switch (kind) {
    case kRead:
      return read_scan(body, reading);
    case kFilter:
      return read_filter(body, reading);
    case kFetch:
      return read_fetch(body, reading);
    case kAggregate:
      return read_aggregate(body, reading);
    case kSort:
      return read_sort(body, reading);
    case kJoin:
      return read_join(body, reading);
    case kProject:
      return read_project(body, reading);
    case kSet:
      return read_set(body, reading);
    case kCross:
      return read_cross(body, reading);
    case kHashJoin:
    case kMergeJoin:
      return read_keyed_join(body, kind == kHashJoin, reading);
    case kWindow:
      return read_window(body, reading);
    case kNestedLoopJoin:
      return read_nested_loop_join(body, reading);
    case kReference:
      return read_subtree(body, reading);
    default:
      return read_top(body, reading);
  }
}

}  // namespace

Rows read_relation(const Encoded& relation, Reading& reading) {
  reading.steps.spend(relation);
  return relation.placing_errors([&] { return read_kind(relation, reading); });
}

Rows filtered(const Rows& rows, const Encoded& condition, Reading& reading) {
  Scope scope = scope_of(rows, reading);
  const ir::ops::Condition read = read_condition(condition, scope);
  const Relation kept = scope.rows->filter(read);
  if (kept.columns().size() == rows.types.size()) return {kept, rows.types};
  return projected(kept, Rows{kept, rows.types}.columns());
}

Rows emitted(const Rows& rows, const Message& relation, Tag advanced) {
  enum : Tag { kDirect = 1, kEmit, kHint, kCommonAdvanced, kAnchor };
  relation.expect_no_enhancement(advanced);
  if (!relation.has(kCommon)) return rows;
  const Message common(relation.message(kCommon), "RelCommon",
                       {kDirect, kEmit, kHint, kCommonAdvanced, kAnchor});
  common.expect_no_enhancement(kCommonAdvanced);
  return common.has(kEmit) ? selected(common, rows, Message(common.message(kEmit), "Emit", {1}).int32s(1))
                           : rows;
}

Rows selected(const Encoded& place, const Rows& rows, const std::vector<std::int32_t>& positions) {
  std::vector<Typed> columns;
  for (const std::int32_t position : positions) {
    if (position < 0 || position >= std::ssize(rows.types))
      place.reject(fmt::format("there is no column {} among {}", position, rows.types.size()));
    columns.push_back({rows.relation.columns()[position], rows.types[position]});
  }
  return projected(rows.relation, columns);
}

}  // namespace spotweld::substrait
