#include "ir/ops/similarity/search/judges.h"

#include <cstdint>

#include "ir/ops/relational/grouping.h"
#include "ir/ops/scalar/ordering.h"
#include "ir/ops/sequence/idioms.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sequence/windows.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

// In standard errors of an estimate at the threshold. At 0.8 and 128 samples, a pair that is just at the
// threshold falls short of the first with a chance of 1 in 100, and one that is 0.05 above it with 1 in
// 20,000.
constexpr double kPlausibleMargin = 2.5;
constexpr double kLikelyMargin = 1.5;

/// A text is hashed once for a *batch* of its partners, whose hashes are all held at once. They have eight
/// times its bytes, but no more than this unless the text itself has.
constexpr std::int64_t kMostBatchBytes = std::int64_t{1} << 18;

/// A batch of more partners than this has far shorter ones than its text.
constexpr std::int64_t kMostAlikePartners = 16;

/// Long texts are compared in up to 16 slices of about this many hashes, which bounds the tables.
constexpr std::int64_t kSliceSize = std::int64_t{1} << 16;
constexpr std::int64_t kMostSlices = 16;

constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;

Expr lowered(const Expr& threshold, const Expr& samples, double margin) {
  const Expr variance = threshold * (literal(1.0) - threshold) / cast(f64, samples);
  return threshold - literal(margin) * unary(UnaryOp::sqrt, variance);
}

/// For two vectors of u64s, how many distinct elements lie in {both, either}.
///
/// A hash table would branch for each element. Here each side scatters into a table, where the greatest in a
/// slot wins. The winners are counted, and the others go to the next round, which has other slots.
Expr count_overlap(const Expr& left, const Expr& right) {
  enum State : std::uint8_t { kLeft, kRight, kShared, kAll, kMultiplier };
  const auto round = [](const Expr& state) {
    Names names;
    const Expr slots = names("slots", min(length(state[kLeft]) + length(state[kRight]), INT32_MAX));
    const Expr multiplier = names("multiplier", state[kMultiplier]);
    const auto slot_of = [&](const Expr& hash) {
      return cast(i64, (hash * multiplier >> 32) * cast(u64, slots) >> 32);
    };
    const auto table_of = [&](const Expr& hashes) {
      const Expr claims = map(hashes, [&](const Expr& hash) { return tuple({slot_of(hash), hash}); });
      return collect(claims, vecmerger(repeated(constant(u64, 0), slots), BinaryOp::max));
    };
    const Expr tables = names("tables", zip({table_of(state[kLeft]), table_of(state[kRight])}));
    const Expr winners = names("winners", map(tables, [](const Expr& two) { return max(two[0], two[1]); }));
    const Expr shared = count_if(tables, [](const Expr& two) { return (two[0] == two[1]) & (two[0] != 0); });
    const Expr all = count_if(winners, [](const Expr& hash) { return hash != 0; });
    const auto losers = [&](const Expr& hashes) {
      return names("losers",
                   filter(hashes, [&](const Expr& hash) { return lookup(winners, slot_of(hash)) != hash; }));
    };
    const Expr more_left = losers(state[kLeft]);
    const Expr more_right = losers(state[kRight]);
    return names.in(tuple({tuple({more_left, more_right, state[kShared] + shared, state[kAll] + all,
                                  multiplier * literal(kGoldenRatio)}),
                           length(more_left) + length(more_right) > 0}));
  };
  return let("last", iterate(tuple({left, right, integer(0), integer(0), literal(kGoldenRatio)}), round),
             [](const Expr& last) { return tuple({last[kShared], last[kAll]}); });
}

/// The Jaccard similarity of the distinct elements of two vectors of u64s, which are not both empty.
Expr jaccard_of(const Expr& left, const Expr& right) {
  Names names;
  const Expr slices = names("slices", min((length(left) + length(right)) / kSliceSize + 1, kMostSlices));
  const Expr counts = map(range(slices), [&](const Expr& number) {
    const auto slice_of = [&](const Expr& hashes) {
      const auto is_inside = [&](const Expr& hash) {
        return cast(i64, hash & UINT16_MAX) * slices >> 16 == number;
      };
      return if_else(slices == 1, hashes, filter(hashes, is_inside));
    };
    return count_overlap(slice_of(left), slice_of(right));
  });
  const Expr totals = names("totals", reduce(counts, BinaryOp::add));
  return names.in(share_of(totals[0], totals[1]));
}

/// Merges the similarity of each of `pairs`, which all have one first row. Equal texts are not hashed.
Expr compare_with_first(const Expr& pairs, const UnaryFunction& bytes_of, const ShingleRules& rules,
                        const Expr& builder) {
  Names names;
  const Expr first = names("first", lookup(pairs, integer(0))[0]);
  const Expr differs = names("differs", map(pairs, [&](const Expr& pair) {
                               return is_false(is_not_distinct(bytes_of(first), bytes_of(pair[1])));
                             }));
  const Expr any_differs = names("any_differs", any_of(differs, std::identity()));
  // One loop hashes the first text and the others, so that the code for it is compiled once.
  const Expr hashes =
      names("hashes", map(range(length(pairs) + 1), [&](const Expr& index) {
              Names one;
              const Expr row = if_else(index == 0, first, lookup(pairs, index - 1)[1]);
              const Expr is_needed = if_else(index == 0, any_differs, lookup(differs, index - 1));
              const Expr all = one("all", bytes_of(row));
              const Expr bytes = slice(all, integer(0), if_else(is_needed, length(all), integer(0)));
              return one.in(compared_hashes(one("bytes", bytes), rules));
            }));
  // A text that repeats itself may have far more hashes than its partners, and must not cost each of them
  // that.
  const Expr all_of_first = names("all_of_first", lookup(hashes, integer(0)));
  const Expr of_first =
      names("of_first", if_else(length(pairs) > kMostAlikePartners, unique(all_of_first), all_of_first));
  return names.in(for_each(differs, builder, [&](const Expr& found, const Expr& index, const Expr& is_other) {
    return merge(found, if_else(is_other, jaccard_of(of_first, lookup(hashes, index + 1)), literal(1.0)));
  }));
}

Expr exact_similarities(const Expr& pairs, const UnaryFunction& bytes_of, const ShingleRules& rules) {
  Names names;
  const Expr starts = names("starts", run_starts(pairs, [](const Expr& pair) { return pair[0]; }));
  const Expr sizes = names("sizes", map(pairs, [&](const Expr& pair) { return length(bytes_of(pair[1])); }));
  const Expr ends = names("ends", scan(sizes, BinaryOp::add));
  const auto batch_of = [&](const Expr& at) {
    const auto bytes_before = [&](const Expr& pair) { return lookup(ends, pair) - lookup(sizes, pair); };
    const Expr own = max(length(bytes_of(lookup(pairs, at)[0])), 1);
    return (bytes_before(at) - bytes_before(lookup(starts, at))) / max(own, min(own * 8, kMostBatchBytes));
  };
  const Expr cuts =
      names("cuts", filter(range(length(pairs) + 1), [&](const Expr& at) {
              return logical_or(at == length(pairs),
                                logical_or(at == lookup(starts, at), batch_of(at) != batch_of(at - 1)));
            }));
  return names.in(result(for_each(
      windows(cuts, 2), appender(f64), [&](const Expr& found, const Expr& /*index*/, const Expr& two) {
        return let("some", slice(pairs, field(two, 0), field(two, 1) - field(two, 0)),
                   [&](const Expr& some) { return compare_with_first(some, bytes_of, rules, found); });
      })));
}

}  // namespace

Judge judge_by_estimates(const SignatureTable& table, const Expr& threshold) {
  return {threshold, threshold, threshold, [&table](const Expr& pairs) {
            return map(pairs,
                       [&](const Expr& pair) { return agreement(table.row(pair[0]), table.row(pair[1])); });
          }};
}

Expr least_plausible_estimate(const Expr& threshold, const Expr& samples) {
  return lowered(threshold, samples, kPlausibleMargin);
}

Judge judge_by_texts(const UnaryFunction& bytes_of, const ShingleRules& rules, const Expr& threshold,
                     const Expr& samples) {
  ShingleRules wide = rules;
  wide.units.is_wide = true;
  return {threshold, least_plausible_estimate(threshold, samples), lowered(threshold, samples, kLikelyMargin),
          [=](const Expr& pairs) { return exact_similarities(pairs, bytes_of, wide); }};
}

}  // namespace spotweld::ir::ops
