#include "ir/ops/similarity/search/lsh_bands.h"

#include <algorithm>
#include <cstdint>
#include <limits>

#include <fmt/format.h>

#include "ir/ops/basic/indices.h"
#include "ir/ops/sequence/aggregates.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::ir::ops {
namespace {

constexpr double kRecallMargin = 0.1;
constexpr double kMostMissed = 0.01;

/// By squaring, since `pow` rounds differently on each back end, and that could tip a choice.
Expr power(const Expr& base, const Expr& exponent) {
  return iterate(tuple({literal(1.0), base, exponent}), [](const Expr& state) {
    const Expr product = if_else((state[2] & 1) == 1, state[0] * state[1], state[0]);
    return tuple({tuple({product, state[1] * state[1], state[2] >> 1}), state[2] > 1});
  })[0];
}

// With b bands of r samples, a pair of similarity s is missed with the chance M(b, s) = (1 - s^r)^b. Let
// A(b, x) be the area under that from 0 to x. By parts, A(b, x) = (x M(b, x) + b r A(b - 1, x)) / (1 + b r).
// The error at the threshold t is (t - A(b, t)) + (A(b, 1) - A(b, t)).
enum Search : std::uint8_t { kCount, kMissedAt, kMissedAbove, kAreaBelow, kWholeArea, kBest };

/// {error, count} for the best count of bands of one `size`. The error is infinite if no count is allowed.
Expr best_count(const Expr& threshold, const Expr& samples, const Expr& size, bool needs_recall) {
  const Expr one = literal(1.0);
  Names names;
  const Expr miss_at = names("miss_at", one - power(threshold, size));
  // Any bands find a pair of similarity 1, so a margin that reached it would ask nothing of them.
  const Expr margin = min(literal(kRecallMargin), (one - threshold) / literal(2.0));
  const Expr miss_above = names("miss_above", one - power(threshold + margin, size));
  const Expr none = tuple({literal(std::numeric_limits<double>::infinity()), integer(0)});
  const auto add_band = [&](const Expr& state) {
    const Expr count = state[kCount] + 1;
    const Expr used = cast(ScalarKind::f64, count * size);
    const Expr missed_at = state[kMissedAt] * miss_at;
    const Expr missed_above = state[kMissedAbove] * miss_above;
    const Expr below = (threshold * missed_at + used * state[kAreaBelow]) / (used + 1);
    const Expr whole = used * state[kWholeArea] / (used + 1);
    const Expr error = (threshold - below) + (whole - below);
    // A band for each sample finds every pair that agrees anywhere, so nothing could do better.
    const Expr is_allowed =
        needs_recall ? (missed_above <= literal(kMostMissed)) | (count == samples) : literal(true);
    const Expr best = if_else(is_allowed & (error < state[kBest][0]), tuple({error, count}), state[kBest]);
    return tuple(
        {tuple({count, missed_at, missed_above, below, whole, best}), (count + 1) * size <= samples});
  };
  return names.in(iterate(tuple({integer(0), one, one, threshold, one, none}), add_band)[kBest]);
}

}  // namespace

double checked_threshold(const std::string& operation, double threshold) {
  if (threshold >= 0 && threshold <= 1) return threshold;
  throw Error(ErrorCode::invalid_value, operation,
              fmt::format("the threshold is {}, outside 0..1", threshold));
}

Expr as_bands(const std::string& operation, const Expr& pair) {
  const Type& type = pair.type();
  if (type == Type::structure({ScalarKind::i64, ScalarKind::i64})) return pair;
  if (!type.is_structure() || type.fields().size() != 2)
    type_error(operation, "the bands are " + type.to_string() + ", but must be {count, size}");
  return tuple({as_index(operation, "the number of bands", pair[0]),
                as_index(operation, "the size of a band", pair[1])});
}

Expr choose_bands(const Expr& threshold, const Expr& samples, bool needs_recall) {
  const Expr choices = map(range(samples), [&](const Expr& index) {
    return best_count(threshold, samples, index + 1, needs_recall);
  });
  const Expr best = argmin(map(choices, [](const Expr& choice) { return choice[0]; }));
  return tuple({lookup(choices, best)[1], best + 1});
}

// A pair of similarity s agrees in a band of r samples with the chance s^r. With the chance u^r, where u is
// the template's share, all those samples are the template's, and the bucket is huge.
std::int64_t exact_band_size(double threshold, std::int64_t samples) {
  constexpr double kMargin = 0.05;
  constexpr double kMostUnmet = 0.005;
  const double similar = threshold + std::min(kMargin, (1 - threshold) / 2);
  const double templated = std::max(threshold - kMargin, 0.0);
  std::int64_t best = 1;
  double in_any = 1;
  double in_huge = 1;
  for (std::int64_t size = 1; size <= samples; ++size) {
    in_any *= similar;
    in_huge *= templated;
    double unmet = 1;
    for (std::int64_t band = 0; band < samples / size; ++band) unmet *= 1 - (in_any - in_huge);
    if (unmet <= kMostUnmet) best = size;
  }
  return best;
}

}  // namespace spotweld::ir::ops
