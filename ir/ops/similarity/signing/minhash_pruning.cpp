#include "ir/ops/similarity/signing/minhash_pruning.h"

#include <cmath>
#include <limits>

#include "ir/ops/scalar/combiners.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

// A pair is skipped only if `bound(r, ln_c) >= reach(bar, ln_w)`, and its `ln_a` is then at least the bar, as
// rounded. With u = 2^-24, `t` is at most the rounded `ln_w / r + beta`, and rounding keeps order. So for
// 0 <= beta <= 1, the rounded `(t - beta) * r` is at most `ln_w + 5u |ln_w| + 2u r`, and after two more steps
//
//   ln_a >= ln_c - r - ln_w - u (3 |ln_c| + 5 r + 8 |ln_w|).
//
// Working out `bound` and `reach` adds at most 3u of each term and of the bar, so 16u of each covers it all.
// Nothing overflows within the variables' limits, since |ln_w| < 745 for any f64. An underflow errs by at
// most 2^-150, or r times that, which the spare 8u r covers since r >= 1e-30.
constexpr float kMargin = 0x1p-20F;

Expr magnitude(const Expr& number) { return unary(UnaryOp::abs, number); }

Expr bound(const Expr& r, const Expr& ln_c) { return (ln_c - r) - (magnitude(ln_c) + r) * literal(kMargin); }

Expr reach(const Expr& bar, const Expr& ln_w) {
  return (bar + ln_w) + (magnitude(bar) + magnitude(ln_w)) * literal(kMargin);
}

// A winner's `a` times the total weight is exponential, so with this added to ln(samples), about one row in
// e^4 has a sample above the bar. A total that overflows gives a bar that nothing reaches.
constexpr double kHeadroom = 4;

Expr choose_bar(const Expr& total, const Expr& samples) {
  const auto ln = [](const Expr& number) { return unary(UnaryOp::log, number); };
  return cast(f32, ln(ln(cast(f64, samples)) + literal(kHeadroom)) - ln(total));
}

// A rank is the words {r, ln_c} and {beta, sample}, so that four share a cache line and need two gathers.
Expr word_of(const Expr& low, const Expr& high) {
  return cast(u64, bitcast(u32, low)) | (cast(u64, bitcast(u32, high)) << 32);
}
Expr low_half(const Expr& word) { return bitcast(f32, cast(u32, word)); }
Expr high_half(const Expr& word) { return bitcast(f32, cast(u32, word >> 32)); }

/// `position` counts the ranks of all columns.
Expr rank_word(const Expr& ranks, const Expr& position, std::int64_t word) {
  return lookup(ranks, position * kWordsInRank + word);
}

Expr bound_at(const Expr& ranks, const Expr& position) {
  const Expr word = rank_word(ranks, position, 0);
  return bound(low_half(word), high_half(word));
}

// Every entry looks its column's least bound up, so that is one byte, to stay in the cache: how many eighths
// it lies below zero, rounded up. The highest byte stands for any more than that.
constexpr std::int64_t kStepsInOne = 8;
constexpr std::int64_t kBottomless = 255;

Expr steps_below_zero(const Expr& number) { return number * -kStepsInOne; }

Expr least_bound_code(const Expr& least) { return cast(u8, unary(UnaryOp::ceil, steps_below_zero(least))); }

Expr may_be_under(const Expr& code, const Expr& limit) {
  return (cast(f32, code) > steps_below_zero(limit)) | (code == kBottomless);
}

enum Entry : std::uint8_t { kColumn, kLnW };

Expr first_rank(const MinHashRanking& ranking, const Expr& entry) {
  return cast(i64, entry[kColumn]) * ranking.depth;
}

/// How many ranks hold all the bounds that an entry reaches, or 0 if it reaches past the ranking.
Expr ranks_needed(const MinHashRanking& ranking, const Expr& entry, const Expr& bar) {
  const Expr last = ranking.depth - 1;
  // A few pairs too many cost less than looking at every rank.
  const Expr longest_step = (ranking.depth >> 2) + 1;
  const auto step = [&](const Expr& rank) {
    const Expr is_reached =
        bound_at(ranking.parts[kRanks], first_rank(ranking, entry) + rank) < reach(bar, entry[kLnW]);
    const Expr next = if_else(rank < last, min(rank + min(rank + 1, longest_step), last), integer(0));
    return tuple({if_else(is_reached, next, rank), is_reached & (rank < last)});
  };
  // The first step stands apart, since its rank can be asked for ahead.
  return let("first", step(min(last, 1)),
             [&](const Expr& first) { return if_else(first[1], iterate(first[0], step), first[0]); });
}

/// A pair is one rank of one contender. Its number, added to its base, is that rank's position.
enum Pair : std::uint8_t { kBase, kWeight, kOwner };

// Lanes then take the pairs of many contenders at once, so that their waits for memory overlap.
Expr list_pairs(const Expr& contenders, const Expr& counts, const MinHashRanking& ranking) {
  const auto list_own = [&](const Expr& pairs, const Expr& place, const Expr& each) {
    const Expr entry = field(each, 0);
    const Expr count = field(each, 1);
    const Expr start = field(each, 2) - count;
    const Expr pair = tuple({first_rank(ranking, entry) - start, entry[kLnW], cast(u32, place)});
    return for_each(range(count), pairs, [&](const Expr& inner, const Expr& /*index*/, const Expr& /*rank*/) {
      return merge(inner, pair);
    });
  };
  return result(for_each(zip({contenders, counts, scan(counts, BinaryOp::add)}),
                         appender(Type::structure({i64, f32, u32})), list_own));
}

enum Leader : std::uint8_t { kLnA, kPlace, kT };
constexpr std::uint32_t kNoPlace = std::numeric_limits<std::uint32_t>::max();

Expr no_leaders(const Expr& samples) {
  const Expr none =
      tuple({literal(std::numeric_limits<float>::infinity()), literal(kNoPlace), literal(0.0F)});
  const auto better = [](const Expr& one, const Expr& other) {
    const Expr wins_tie = (other[kLnA] == one[kLnA]) & (other[kPlace] < one[kPlace]);
    return if_else((other[kLnA] < one[kLnA]) | wins_tie, other, one);
  };
  return vecmerger(map(range(samples), [&](const Expr& /*sample*/) { return none; }),
                   custom_combiner(none, better, /*is_commutative=*/true));
}

/// For each sample, the first of the contenders with the least `ln_a` under the bar, if there is one.
Expr find_leaders(const Expr& contenders, const Expr& bar, const MinHashTable& table,
                  const MinHashRanking& ranking) {
  const auto offer = [&](const Expr& leaders, const Expr& place, const Expr& ln_w, const Expr& sample,
                         const Variables& variables) {
    Names names;
    const Draw drawn = draw(ln_w, variables, names);
    const Expr offered = merge(leaders, tuple({sample, tuple({drawn.ln_a, place, drawn.t})}));
    return names.in(if_else(drawn.ln_a < bar, offered, leaders));
  };
  const auto offer_pair = [&](const Expr& leaders, const Expr& number, const Expr& pair) {
    const Expr position = pair[kBase] + number;
    const Expr first = rank_word(ranking.parts[kRanks], position, 0);
    const Expr second = rank_word(ranking.parts[kRanks], position, 1);
    return offer(leaders, pair[kOwner], pair[kWeight], cast(i64, second >> 32),
                 {low_half(first), high_half(first), low_half(second)});
  };
  const auto offer_if_heavy = [&](const Expr& leaders, const Expr& place, const Expr& each) {
    const Expr entry = field(each, 0);
    const auto offer_sample = [&](const Expr& inner, const Expr& /*index*/, const Expr& sample) {
      return offer(inner, cast(u32, place), entry[kLnW], sample, table.at(entry[kColumn], sample));
    };
    return if_else(field(each, 1) == 0, for_each(range(table.samples), leaders, offer_sample), leaders);
  };
  const auto needed = [&](const Expr& entry) { return ranks_needed(ranking, entry, bar); };
  return let("counts", map(contenders, needed), [&](const Expr& counts) {
    const Expr ranked =
        for_each(list_pairs(contenders, counts, ranking), no_leaders(table.samples), offer_pair);
    return result(for_each(zip({contenders, counts}), ranked, offer_if_heavy));
  });
}

}  // namespace

std::int64_t shortest_pruned_row(std::int64_t samples) {
  // A rank has 32 bits for its sample.
  if (samples > std::numeric_limits<std::uint32_t>::max()) return std::numeric_limits<std::int64_t>::max();
  return 40 * std::llround(std::log(samples) + kHeadroom);
}

Type ranking_type() { return Type::structure({Type::vector(u8), Type::vector(u64)}); }

Expr rank_columns(const MinHashTable& table, const Expr& depth) {
  const Expr ranks = flatten(map(range(table.dim), [&](const Expr& column) {
    const Expr bounds = map(range(table.samples), [&](const Expr& sample) {
      const Variables own = table.at(column, sample);
      return tuple({bound(own[kR], own[kLnC]), cast(u32, sample)});
    });
    const Expr sorted =
        sort(bounds, [](const Expr& left, const Expr& right) { return cast(i32, left[0] > right[0]); });
    return map(range(depth * kWordsInRank), [&](const Expr& index) {
      const Expr sample = lookup(sorted, index / kWordsInRank)[1];
      const Variables own = table.at(column, cast(i64, sample));
      return if_else(index % kWordsInRank == 0, word_of(own[kR], own[kLnC]), word_of(own[kBeta], sample));
    });
  }));
  const Expr least_bounds = map(range(table.dim), [&](const Expr& column) {
    return least_bound_code(bound_at(ranks, column * depth));
  });
  return tuple({least_bounds, ranks});
}

Expr prune_row(const Expr& entries, const Expr& total, const MinHashTable& table,
               const MinHashRanking& ranking) {
  Names names;
  const Expr bar = names("bar", choose_bar(total, table.samples));
  const Expr contenders =
      names("contenders", filter(entries, [&](const Expr& entry) {
              return may_be_under(lookup(ranking.parts[kLeastBounds], cast(i64, entry[kColumn])),
                                  reach(bar, entry[kLnW]));
            }));
  return names.in(map(find_leaders(contenders, bar, table, ranking), [&](const Expr& leader) {
    const Expr is_found = leader[kPlace] != kNoPlace;
    const Expr column =
        if_else(is_found, lookup(contenders, cast(i64, leader[kPlace]))[kColumn], literal(0U));
    return tuple({is_found, column, leader[kT]});
  }));
}

}  // namespace spotweld::ir::ops
