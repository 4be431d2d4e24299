#include "ir/ops/relational/query/choose_grouping.h"

#include <algorithm>
#include <cmath>

namespace spotweld::ir::ops {
namespace {

constexpr double kLeastRowsToChoose = 1 << 12;
constexpr double kLongestRun = 64;
// A hash table of so few groups keeps their totals in lanes.
constexpr double kMostGroupsInLanes = 16;
// Each task clears a copy of all the positions.
constexpr double kLeastRowsForPosition = 3;

bool has_open_order(const Query& query) {
  if (query->as<JoinQuery>() != nullptr || query->as<ProductQuery>() != nullptr) return true;
  return query->as<SortQuery>() == nullptr && query->inputs.size() == 1 && has_open_order(query->inputs[0]);
}

// A little wider than the samples. None if there would be too many positions.
std::vector<LikelyRange> narrow_ranges(const Query& source, const Exprs& keys, Estimator& estimator) {
  std::vector<LikelyRange> ranges;
  double positions = 1;
  for (const Expr& key : keys) {
    const KeyProfile profile = estimator.profile(source, key);
    const double margin = std::ceil(profile.span / 32);
    const double size = profile.span + 2 * margin;
    positions *= size + 1;
    if (positions * kLeastRowsForPosition > estimator.rows(source) || positions > 0x1p31 ||
        std::abs(profile.low) > 0x1p52)
      return {};
    ranges.push_back({static_cast<std::int64_t>(profile.low - margin), static_cast<std::int64_t>(size)});
  }
  return ranges;
}

}  // namespace

Grouping choose_grouping(const Query& query, Estimator& estimator) {
  using enum Grouping::Method;
  const Query& source = query->inputs[0];
  Exprs keys;
  for (const Binding& key : query->as<AggregateQuery>()->keys) keys.push_back(key.value);
  if (keys.empty() || estimator.rows(source) < kLeastRowsToChoose) return {};
  const auto is_text = [](const Expr& key) { return !is_flat(key.type()); };
  if (std::ranges::any_of(keys, is_text)) {
    const auto has_few_handles = [&](const Expr& key) {
      return !is_text(key) || estimator.has_few_handles(source, key, keys);
    };
    return {std::ranges::all_of(keys, has_few_handles) ? by_handles : by_value};
  }
  if (keys.size() == 1 && source->as<ScanQuery>() != nullptr &&
      estimator.profile(source, keys[0]).is_sorted &&
      estimator.rows(source) <= kLongestRun * estimator.rows(query))
    return {by_runs};
  const std::vector<LikelyRange> ranges = narrow_ranges(source, keys, estimator);
  if (ranges.empty() || estimator.rows(query) <= kMostGroupsInLanes) return {};
  return {by_position, ranges, !has_open_order(source)};
}

}  // namespace spotweld::ir::ops
