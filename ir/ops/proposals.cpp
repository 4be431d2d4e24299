#include "ir/ops/proposals.h"

#include <cstdint>

#include "ir/ops/dictionaries.h"
#include "ir/ops/idioms.h"
#include "ir/ops/lsh_buckets.h"
#include "ir/ops/recurrence.h"
#include "ir/ops/sequences.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

/// How many removed members a candidate looks past in each bucket, for a kept one.
constexpr std::int64_t kLongestWalk = 256;

/// Merges the pairs of one bucket into {a set of the likely pairs, each candidate's best other partner}.
///
/// Early in the bucket, a candidate is paired with all before it. Later ones get three partners: the first,
/// the previous, and the one that is most like the first. Among pages with one template, that is the page
/// with the least text of its own, which is the most similar to every other.
Expr search_bucket(const Candidates& candidates, const Judge& judge, const Expr& bucket,
                   const Expr& is_first_round, const Expr& builders) {
  enum State : std::uint8_t { kPlace, kCentral, kBuilders };
  const auto pair_next = [&](const Expr& state) {
    Names names;
    const Expr place = names("place", state[kPlace]);
    const Expr later = names("later", lookup(bucket, place));
    const Expr is_early = names("is_early", place <= kBucketWindow);
    const Expr with_first = names("with_first", candidates.votes(lookup(bucket, integer(0)), later));
    const auto offer = [&](const Expr& both, const Expr& /*index*/, const Expr& step) {
      Names inner;
      const Expr far = if_else(step == 1, place - 1, number_of(state[kCentral]));
      const Expr earlier = inner("earlier", lookup(bucket, if_else(is_early | (step == 0), step, far)));
      const Expr votes = inner("votes", if_else(step == 0, with_first, candidates.votes(earlier, later)));
      const Expr estimate = inner("estimate", candidates.estimate(votes));
      // The first round tests one pair for each candidate, with the earliest partner that seems to match.
      // That removes most copies before they can be paired with each other.
      const Expr score =
          if_else(is_first_round & (estimate >= judge.threshold), constant(u32, INT32_MAX), votes);
      const Expr is_likely = is_early & is_false(is_first_round) & (estimate >= judge.least_likely);
      const Expr as_likely = tuple({merge(both[0], tuple({packed(earlier, later), tuple({})})), both[1]});
      const Expr as_other =
          tuple({both[0], merge(both[1], tuple({cast(i64, later), scored(score, earlier)}))});
      return inner.in(
          if_else(is_likely, as_likely, if_else(estimate >= judge.least_plausible, as_other, both)));
    };
    const Expr offered = for_each(range(if_else(is_early, place, integer(3))), state[kBuilders], offer);
    return names.in(tuple({tuple({place + 1, max(state[kCentral], scored(with_first, place)), offered}),
                           place + 1 < length(bucket)}));
  };
  return if_else(length(bucket) > 1, iterate(tuple({integer(1), integer(0), builders}), pair_next)[kBuilders],
                 builders);
}

}  // namespace

Expr propose_in_buckets(const Candidates& candidates, const Judge& judge, const Expr& buckets,
                        const Expr& kept, const Expr& changed, const Expr& is_first_round) {
  const auto search = [&](const Expr& builders, const Expr& /*index*/, const Expr& bucket) {
    const Expr live = filter(bucket, [&](const Expr& one) { return bit_at(kept, cast(i64, one)); });
    const Expr searched = let("live", live, [&](const Expr& named) {
      return search_bucket(candidates, judge, named, is_first_round, builders);
    });
    return if_else(any_of(bucket, [&](const Expr& one) { return lookup(changed, cast(i64, one)) > 0; }),
                   searched, builders);
  };
  const Expr empty = tuple({dictmerger(i64, Type::structure({}), BinaryOp::add),
                            vecmerger(repeated(integer(-1), candidates.count()), BinaryOp::max)});
  const Expr some =
      slice(buckets, integer(0), if_else(is_first_round, candidates.count_first_buckets(), length(buckets)));
  const auto add_best = [](const Expr& pairs, const Expr& later, const Expr& best) {
    return if_else(best >= 0, merge(pairs, packed(number_of(best), later)), pairs);
  };
  return let("offers", result(for_each(some, empty, search)), [&](const Expr& offers) {
    const Expr likely = map(entries(offers[0]), [](const Expr& entry) { return entry[0]; });
    return result(for_each(offers[1], merge_all(likely, appender(i64)), add_best));
  });
}

Expr has_kept_partner(const Expr& partners, const Expr& candidate, const UnaryFunction& is_kept) {
  return any_of(lookup(partners, candidate), [&](const Expr& one) { return is_kept(cast(i64, one)); });
}

Expr propose_in_order(const Candidates& candidates, const Judge& judge, const UnaryFunction& is_open,
                      const Expr& partners, const Expr& tested) {
  Names names;
  const Expr seats = names("seats", candidates.seats(is_open));
  const Expr known = names("known", key_set(tested));
  // The pair, or -1.
  const auto untested_pair = [&](const Expr& later, const UnaryFunction& is_kept) {
    const auto offer = [&](const Expr& best, const Expr& /*index*/, const Expr& seat) {
      return let("earlier", candidates.nearest_before(seat, kLongestWalk, is_kept), [&](const Expr& earlier) {
        return if_else(earlier < 0, best, merge(best, scored(candidates.votes(earlier, later), earlier)));
      });
    };
    Names inner;
    const Expr best =
        inner("best", result(for_each(lookup(seats, later), merger(i64, BinaryOp::max), offer)));
    const Expr pair = inner("pair", packed(number_of(best), later));
    const Expr is_plausible = (best >= 0) & (candidates.estimate(high_of(best)) >= judge.least_plausible);
    return if_else(is_false(has_kept_partner(partners, later, is_kept)),
                   inner.in(if_else(logical_and(is_plausible, find(known, pair) < 0), pair, integer(-1))),
                   integer(-1));
  };
  const auto stays = [&](const Expr& candidate, const UnaryFunction& is_kept) {
    return let("pair", untested_pair(candidate, is_kept), [&](const Expr& pair) {
      const Expr rows =
          make(MakeVector{{tuple({candidates.row_of(high_of(pair)), candidates.row_of(candidate)})}});
      return if_else(pair < 0, is_false(has_kept_partner(partners, candidate, is_kept)),
                     lookup(let("rows", rows, judge.similarities), integer(0)) < judge.threshold);
    });
  };
  const Expr kept = names("kept", bit_recurrence(candidates.count(), stays));
  const Expr pairs = map(range(candidates.count()), [&](const Expr& candidate) {
    return untested_pair(candidate, [&](const Expr& other) { return bit_at(kept, other); });
  });
  return names.in(filter(pairs, [](const Expr& pair) { return pair >= 0; }));
}

}  // namespace spotweld::ir::ops
