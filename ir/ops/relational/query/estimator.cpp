#include "ir/ops/relational/query/estimator.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ir/analysis/lengths.h"
#include "ir/data/key_hash.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/numbers/half.h"
#include "ir/ops/relational/query/join_order.h"
#include "ir/ops/relational/query/scan.h"

namespace spotweld::ir::ops {
namespace {

// Most samples are interpreted, which is slow.
constexpr std::int64_t kSampledRows = 128;
constexpr std::int64_t kSampledLoops = 32;
constexpr std::int64_t kSampledKeys = 1024;
constexpr double kRowsIfUnknown = 1 << 20;
constexpr double kShareIfFiltered = 0.25;

// To half a power of two, so that similar data gets the same plan, which is compiled already.
double coarse(double number) { return std::exp2(std::round(2 * std::log2(std::max(number, 1.0))) / 2); }

// One from each of equal stretches, at a place that follows no period of the data.
std::vector<std::int64_t> sampled_rows(std::int64_t count, std::int64_t most) {
  const std::int64_t size = std::min(count, most);
  std::vector<std::int64_t> rows;
  for (std::int64_t i = 0; i < size; ++i) {
    const std::uint64_t scattered = (static_cast<std::uint64_t>(i) * kHashMultipliers[1]) >> 20U;
    rows.push_back(count / size * i + static_cast<std::int64_t>(scattered % (count / size)));
  }
  return rows;
}

// Nothing if the expression fails. The query itself reports that, if it ever comes to the row.
std::optional<std::vector<Value>> values_at(const Sampler& sampler, const std::vector<std::int64_t>& rows) {
  std::vector<Value> values;
  try {
    for (const std::int64_t row : rows) values.push_back(sampler.at(row));
  } catch (const Error& error) {
    if (error.code() == ErrorCode::cancelled || error.code() == ErrorCode::deadline_exceeded) throw;
    return std::nullopt;
  }
  return values;
}

// Those that are not null, if they are integers.
std::vector<double> integers_among(const std::vector<Value>& values, const Type& type) {
  std::vector<double> numbers;
  if (!stored_type(type.non_null()).is_scalar() || is_real(type.non_null())) return numbers;
  for (const Value& value : values) {
    if (type.is_nullable() && value.fields()[kIsValid].scalar().bits == 0) continue;
    const Scalar& number = (type.is_nullable() ? value.fields()[kPayload] : value).scalar();
    numbers.push_back(convert(number, ScalarKind::f64).as<double>());
  }
  return numbers;
}

std::uint64_t hash_of_sample(const Value& value, const Type& type) {
  return value.is_scalar() ? value.scalar().bits : hash_of(canonical_key(value, type));
}

// Chao's estimate, or nothing if too few values repeat to tell.
std::optional<double> distinct_by_repeats(const std::vector<Value>& values, std::size_t stride,
                                          const Type& type) {
  std::vector<std::uint64_t> hashes;
  for (std::size_t i = 0; i < values.size(); i += stride) hashes.push_back(hash_of_sample(values[i], type));
  std::ranges::sort(hashes);
  std::array<double, 3> seen = {};  // At all, once, and twice.
  for (auto run = hashes.begin(); run != hashes.end();) {
    const auto end = std::upper_bound(run, hashes.end(), *run);
    ++seen[0];
    if (end - run <= 2) ++seen.at(end - run);
    run = end;
  }
  if (seen[1] == static_cast<double>(hashes.size())) return std::nullopt;
  return seen[0] + seen[1] * seen[1] / (2 * std::max(seen[2], 1.0));
}

// The distinct values are bounded by the repeats in a sample, by the span of integers, and by how often a row
// differs from the next.
std::optional<KeyProfile> sampled_profile(const ScanQuery& scan, const Expr& expression) {
  const std::int64_t count = known_length(scan.table).value_or(0);
  const Type& type = expression.type();
  const std::optional<Sampler> sampler =
      count < 2 || holds(type, Type::Kind::dictionary) ? std::nullopt : sampler_of(scan, expression);
  if (!sampler) return std::nullopt;
  std::vector<std::int64_t> rows;
  for (const std::int64_t row : sampled_rows(count - 1, sampler->has_loop ? kSampledLoops : kSampledRows))
    rows.insert(rows.end(), {row, row + 1});
  const std::optional<std::vector<Value>> values = values_at(*sampler, rows);
  if (!values) return std::nullopt;
  double changes = 1;
  for (std::size_t i = 0; i < rows.size(); i += 2)
    changes += hash_of_sample((*values)[i], type) != hash_of_sample((*values)[i + 1], type) ? 1 : 0;
  const std::vector<double> numbers = integers_among(*values, type);
  KeyProfile profile{.distinct = static_cast<double>(count) *
                                 std::min(2 * changes / static_cast<double>(rows.size()), 1.0)};
  if (!numbers.empty()) {
    profile.low = std::ranges::min(numbers);
    profile.span = std::ranges::max(numbers) - profile.low + 1;
    profile.is_sorted = std::ranges::is_sorted(numbers);
  }
  std::optional<double> by_repeats = distinct_by_repeats(*values, 2, type);
  if (!by_repeats && sampler->is_stored && !profile.is_sorted && is_flat(type) &&
      profile.span > static_cast<double>(count) / 4)
    by_repeats = distinct_by_repeats(*values_at(*sampler, sampled_rows(count, kSampledKeys)), 1, type);
  profile.distinct = std::min({profile.distinct, profile.span, by_repeats.value_or(profile.distinct)});
  return profile;
}

double rows_before_filters(const ScanQuery& scan) {
  const std::optional<std::int64_t> exact = known_length(scan.table);
  const std::optional<std::int64_t> count = exact ? exact : scan.rows ? scan.rows : size_bound(scan.table, 0);
  return count ? coarse(static_cast<double>(*count)) : kRowsIfUnknown;
}

// Whether a filter, or another loop that is no map, has made the rows.
bool is_filtered(Expr table) {
  while (true) {
    if (const auto* label = table.as<As>()) {
      table = Expr(label->operand);
    } else if (const For* loop = mapping_loop(table)) {
      table = Expr(loop->inputs[0]);
    } else {
      return table.as<Result>() != nullptr;
    }
  }
}

// The definitions of a node's own symbols over its input at `position`, where they have one.
std::vector<Binding> definitions_over(const QueryNode& node, std::size_t position) {
  if (const auto* groups = node.as<AggregateQuery>()) return groups->keys;
  if (const auto* join = node.as<JoinQuery>())
    return position == 0 ? join->left_columns : join->right_columns;
  const auto* all = node.as<UnionQuery>();
  return all != nullptr && node.inputs.size() == 1 ? all->columns[0] : std::vector<Binding>();
}

Exprs side_of(const std::vector<JoinKey>& keys, const Expr JoinKey::* side) {
  Exprs values;
  for (const JoinKey& key : keys) values.push_back(key.*side);
  return values;
}

}  // namespace

std::optional<Estimator::Origin> Estimator::origin_of(const Query& query, const Expr& expression) {
  if (query->as<ScanQuery>() != nullptr) return Origin{query, expression};
  const Symbols read = common_to(variables_in({expression}), query->symbols);
  for (std::size_t i = 0; i < query->inputs.size() && !read.empty(); ++i) {
    const std::vector<Binding> definitions = definitions_over(*query, i);
    const auto is_from_there = [&](const Expr& symbol) {
      return query->inputs[i]->symbols.contains(symbol) ||
             std::ranges::any_of(definitions, [&](const Binding& one) { return one.variable.is(symbol); });
    };
    if (std::ranges::all_of(read, is_from_there))
      return origin_of(query->inputs[i], Substitution(definitions)(expression));
  }
  return std::nullopt;
}

Query Estimator::ordered(const Query& query) {
  if (query->as<ProductQuery>() == nullptr) return query;
  if (!ordered_.contains(query)) ordered_.emplace(query, order_joins(*query, *this));
  return ordered_.at(query);
}

double Estimator::rows(const Query& query) {
  if (!rows_.contains(query)) rows_.emplace(query, std::max(count_rows(query), 1.0));
  return rows_.at(query);
}

double Estimator::count_rows(const Query& query) {
  if (const auto* source = query->as<ScanQuery>())
    return rows_before_filters(*source) *
           (!source->rows && is_filtered(source->table) ? kShareIfFiltered : 1);
  if (query->as<ProductQuery>() != nullptr) return rows(ordered(query));
  if (query->as<JoinQuery>() != nullptr) return rows_of_join(query);
  const Query& first = query->inputs[0];
  if (const auto* tests = query->as<FilterQuery>()) return rows(first) * selectivity(first, tests->conjuncts);
  if (const auto* groups = query->as<AggregateQuery>()) {
    double combinations = 1;
    for (const Binding& key : groups->keys) combinations *= distinct(first, key.value);
    return std::min(combinations, rows(first));
  }
  if (const auto* sorted = query->as<SortQuery>(); sorted != nullptr && sorted->count)
    return std::min(rows(first), static_cast<double>(*sorted->count));
  double total = 0;
  for (const Query& one : query->inputs) total += rows(one);
  return total;
}

// Keys that come from one table have no more combinations than it has rows.
double Estimator::key_combinations(const Query& left, const Query& right, const std::vector<JoinKey>& keys) {
  double combinations = 1;
  for (const JoinKey& key : keys) combinations *= std::max(domain(left, key.left), domain(right, key.right));
  if (keys.size() < 2) return combinations;
  const std::optional<Origin> first = origin_of(left, tuple(side_of(keys, &JoinKey::left)));
  const std::optional<Origin> second = origin_of(right, tuple(side_of(keys, &JoinKey::right)));
  return first && second ? std::min({combinations, rows(first->scan), rows(second->scan)}) : combinations;
}

double Estimator::share_matched(const Query& probe, const Query& build, const std::vector<JoinKey>& keys) {
  double built = 1;
  for (const JoinKey& key : keys) built *= distinct(build, key.right);
  return std::min(std::min(built, rows(build)) / key_combinations(probe, build, keys), 1.0);
}

double Estimator::rows_of_join(const Query& query) {
  const JoinQuery& join = *query->as<JoinQuery>();
  const Query& left = query->inputs[0];
  const Query& right = query->inputs[1];
  const std::vector<JoinKey> keys = join_keys_of(*query);
  double passing = 1;
  for (const Conjunct& conjunct : join.conjuncts)
    passing *= as_join_key(conjunct, left->symbols, right->symbols) ? 1 : conjunct.selectivity;
  const double pairs = rows(left) * rows(right) / key_combinations(left, right, keys) * passing;
  constexpr double kLeastUnmatched = 0.2;
  switch (join.type) {
    case JoinType::inner:
      return pairs;
    case JoinType::semi:
      return rows(left) * share_matched(left, right, keys);
    case JoinType::anti:
      return rows(left) * std::max(1 - share_matched(left, right, keys), kLeastUnmatched);
    case JoinType::left:
      return std::max(pairs, rows(left));
    case JoinType::full:
      return std::max({pairs, rows(left), rows(right)});
    default:
      return rows(left);
  }
}

const KeyProfile& Estimator::profile_of(const Origin& origin) {
  const auto [entry, is_new] = profiles_.try_emplace(origin.expression);
  KeyProfile& profile = entry->second;
  if (!is_new) return profile;
  const ScanQuery& source = *origin.scan->as<ScanQuery>();
  const std::optional<KeyProfile> sampled = sampled_profile(source, origin.expression);
  if (sampled) profile = *sampled;
  // A sample's span falls a little short of the true one.
  constexpr double kNearlyAll = 0.95;
  const bool is_each_row =
      !sampled || profile.distinct + 1 >= kNearlyAll * static_cast<double>(*known_length(source.table));
  profile.distinct = is_each_row ? rows_before_filters(source) : coarse(profile.distinct);
  return profile;
}

double Estimator::domain(const Query& query, const Expr& expression) {
  return profile(query, expression).distinct;
}

KeyProfile Estimator::profile(const Query& query, const Expr& expression) {
  const std::optional<Origin> origin = origin_of(query, expression);
  return origin ? profile_of(*origin) : KeyProfile{.distinct = rows(query)};
}

bool Estimator::has_few_handles(const Query& query, const Expr& text, const Exprs& keys) {
  const std::optional<Origin> origin = origin_of(query, text);
  if (!origin) return false;
  constexpr double kLeastRowsForEach = 8;
  if (rows(origin->scan) * kLeastRowsForEach <= rows(query)) return true;
  const auto tells_row = [&](const Expr& key) {
    const std::optional<Origin> other = is_flat(key.type()) ? origin_of(query, key) : std::nullopt;
    return other && other->scan == origin->scan && profile_of(*other).distinct >= rows(other->scan);
  };
  return std::ranges::any_of(keys, tells_row) ||
         is_encoded(*origin->scan->as<ScanQuery>(), origin->expression);
}

double Estimator::distinct(const Query& query, const Expr& expression) {
  return std::min(domain(query, expression), rows(query));
}

const std::optional<std::vector<bool>>& Estimator::sampled_truths(const Origin& origin) {
  const auto [entry, is_new] = truths_.try_emplace(origin.expression);
  const ScanQuery& source = *origin.scan->as<ScanQuery>();
  const std::int64_t count = known_length(source.table).value_or(0);
  if (!is_new || count == 0) return entry->second;
  const std::optional<Sampler> sampler = sampler_of(source, is_true("filter", origin.expression));
  if (!sampler) return entry->second;
  if (const auto values =
          values_at(*sampler, sampled_rows(count, sampler->has_loop ? kSampledLoops : kSampledRows))) {
    entry->second.emplace();
    for (const Value& value : *values) entry->second->push_back(value.scalar().bits != 0);
  }
  return entry->second;
}

// Conjuncts are sampled together, since two bounds of one range are far from independent.
double Estimator::selectivity(const Query& query, const Conjuncts& conjuncts) {
  double guessed = 1;
  double each_alone = 1;
  std::vector<bool> passes;
  for (const Conjunct& conjunct : conjuncts) {
    const bool is_scan = query->as<ScanQuery>() != nullptr;
    const auto& truths = is_scan ? sampled_truths({query, conjunct.truth}) : std::nullopt;
    if (!truths) {
      guessed *= conjunct.selectivity;
      continue;
    }
    const double alone = std::max(static_cast<double>(std::ranges::count(*truths, true)), 0.5) /
                         static_cast<double>(truths->size());
    if (std::ssize(*truths) != kSampledRows) {
      guessed /= coarse(1 / alone);
      continue;
    }
    passes.resize(truths->size(), true);
    for (std::size_t i = 0; i < passes.size(); ++i) passes[i] = passes[i] && (*truths)[i];
    each_alone *= alone;
  }
  if (passes.empty()) return guessed;
  const auto size = static_cast<double>(passes.size());
  const auto passed = static_cast<double>(std::ranges::count(passes, true));
  return guessed / coarse(1 / (passed > 0 ? passed / size : std::min(each_alone, 0.5 / size)));
}

bool Estimator::seems_unique(const Query& query, const Exprs& keys) {
  if (query->as<ProductQuery>() != nullptr) return seems_unique(ordered(query), keys);
  Exprs own = keys;
  std::erase_if(own, [&](const Expr& key) { return !overlap(variables_in({key}), query->symbols); });
  if (query->as<ScanQuery>() != nullptr) {
    // Among so few combinations, two of as many rows would most likely be equal.
    constexpr double kLeastSpare = 16;
    double combinations = 1;
    for (const Expr& key : own) {
      if (domain(query, key) >= rows(query)) return true;
      combinations *= domain(query, key);
    }
    return combinations >= kLeastSpare * rows(query);
  }
  if (const auto* groups = query->as<AggregateQuery>()) {
    const Symbols read = variables_in(own);
    return std::ranges::all_of(groups->keys, [&](const Binding& key) { return read.contains(key.variable); });
  }
  const auto is_unique_in = [&](std::size_t i) {
    return seems_unique(query->inputs[i], Substitution(definitions_over(*query, i))(own));
  };
  const auto* join = query->as<JoinQuery>();
  if (join == nullptr) return query->inputs.size() == 1 && is_unique_in(0);
  if (join->type != JoinType::inner && join->type != JoinType::left)
    return join->type != JoinType::full && is_unique_in(0);
  const std::vector<JoinKey> joined_on = join_keys_of(*query);
  if (is_unique_in(0) && seems_unique(query->inputs[1], side_of(joined_on, &JoinKey::right))) return true;
  return join->type == JoinType::inner && is_unique_in(1) &&
         seems_unique(query->inputs[0], side_of(joined_on, &JoinKey::left));
}

}  // namespace spotweld::ir::ops
