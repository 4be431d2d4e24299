#include "ir/ops/similarity/search/proposals.h"

#include <cstdint>

#include "ir/ops/sequence/idioms.h"
#include "ir/ops/sequence/recurrence.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sequence/sorting.h"
#include "ir/ops/similarity/search/lsh_buckets.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

/// How many removed members a candidate looks past in each bucket, for a kept one.
constexpr std::int64_t kLongestWalk = 256;

/// How many of a bucket's popular members its later ones are paired with.
constexpr std::int64_t kMostPopular = 8;

/// A keeper with so many followers is likely to stay, and is worth a test at a lower estimate.
constexpr std::int64_t kManyFollowers = 8;

/// The places of the members that have the most `followers`, if the bucket is so large that they could be
/// missed.
Expr popular_places(const Expr& bucket, const Expr& followers) {
  const auto followers_at = [&](const Expr& place) {
    return lookup(followers, cast(i64, lookup(bucket, place)));
  };
  const Expr some = filter(range(if_else(length(bucket) > kBucketWindow + 1, length(bucket), integer(0))),
                           [&](const Expr& place) { return followers_at(place) > 1; });
  return slice(sort_by(some, followers_at, Direction::descending), integer(0), integer(kMostPopular));
}

/// The fields of what a candidate is offered, each `scored` or -1: the partner with the highest estimate, and
/// of the untested ones that seem to match, the most popular and then the earliest, which is the likeliest to
/// stay.
enum Offer : std::uint8_t { kClosest, kPromising };

/// Merges the pairs of one bucket into {a set of the likely pairs, each candidate's offers among the others}.
///
/// Early in the bucket, a candidate is paired with all before it. A later one is paired with the first, with
/// the *central* one, with the `popular` places, and with the previous, or with a whole window if it is close
/// to the first. The central one is the most like the first, of those that seem to stay. Among pages with one
/// template, that is the page with the least text of its own, which is the most similar to every other.
Expr search_bucket(const Candidates& candidates, const Judge& judge, const Progress& progress,
                   const Expr& bucket, const Expr& builders) {
  Names outer;
  const Expr popular = outer("popular", popular_places(bucket, progress.followers));
  enum State : std::uint8_t { kPlace, kCentral, kBuilders };
  const auto pair_next = [&](const Expr& state) {
    Names names;
    const Expr place = names("place", state[kPlace]);
    const Expr later = names("later", lookup(bucket, place));
    const auto votes_at = [&](const Expr& other) { return candidates.votes(lookup(bucket, other), later); };
    const Expr central = names("central", number_of(state[kCentral]));
    const Expr with_first = names("with_first", votes_at(integer(0)));
    const Expr with_central = names("with_central", if_else(central == 0, with_first, votes_at(central)));
    const Expr is_early = names("is_early", place <= kBucketWindow);
    const Expr is_close = candidates.estimate(with_first) >= judge.least_plausible;
    const Expr count = names("count", if_else(is_close, integer(kBucketWindow + 2), integer(3)));
    const auto offer = [&](const Expr& both, const Expr& /*index*/, const Expr& step) {
      Names inner;
      const Expr fixed = if_else(step == 0, step, if_else(step == 1, central, place + 1 - step));
      const Expr other = inner(
          "other", if_else(is_early, step, if_else(step < count, fixed, lookup(popular, step - count))));
      const Expr earlier = inner("earlier", lookup(bucket, other));
      const Expr votes = inner(
          "votes", if_else(other == 0, with_first, if_else(other == central, with_central, votes_at(other))));
      const Expr estimate = inner("estimate", candidates.estimate(votes));
      const Expr is_likely = is_early & is_false(progress.is_survey) & (estimate >= judge.least_likely);
      const Expr as_likely = tuple({merge(both[0], tuple({packed(earlier, later), tuple({})})), both[1]});
      const Expr followers = inner("followers", lookup(progress.followers, cast(i64, earlier)));
      const Expr least = if_else(followers >= kManyFollowers, judge.least_plausible, judge.threshold);
      const Expr is_promising =
          logical_and(estimate >= least, find(progress.tested, packed(earlier, later)) < 0);
      const Expr offers =
          tuple({scored(votes, earlier), if_else(is_promising, scored(followers, earlier), integer(-1))});
      const Expr as_other = tuple({both[0], merge(both[1], tuple({cast(i64, later), offers}))});
      return inner.in(
          if_else(is_likely, as_likely,
                  if_else(logical_and(other < place, estimate >= judge.least_plausible), as_other, both)));
    };
    const Expr offered =
        for_each(range(if_else(is_early, place, count + length(popular))), state[kBuilders], offer);
    const Expr claim =
        if_else(candidates.estimate(with_central) >= judge.threshold, integer(0), scored(with_first, place));
    return names.in(
        tuple({tuple({place + 1, max(state[kCentral], claim), offered}), place + 1 < length(bucket)}));
  };
  const Expr start = tuple({integer(1), scored(integer(0), integer(0)), builders});
  return if_else(length(bucket) > 1, outer.in(iterate(start, pair_next)[kBuilders]), builders);
}

}  // namespace

Expr propose_in_buckets(const Candidates& candidates, const Judge& judge, const Expr& buckets,
                        const Progress& progress) {
  const auto search = [&](const Expr& builders, const Expr& /*index*/, const Expr& bucket) {
    const Expr live = filter(
        bucket, [&](const Expr& one) { return progress.is_survey | bit_at(progress.kept, cast(i64, one)); });
    const Expr searched = let("live", live, [&](const Expr& named) {
      return search_bucket(candidates, judge, progress, named, builders);
    });
    return if_else(
        any_of(bucket, [&](const Expr& one) { return lookup(progress.changed, cast(i64, one)) > 0; }),
        searched, builders);
  };
  const Expr empty =
      tuple({dictmerger(i64, Type::structure({}), BinaryOp::add),
             vecmerger(repeated(tuple({integer(-1), integer(-1)}), candidates.count()), BinaryOp::max)});
  const Expr some = slice(buckets, integer(0),
                          if_else(progress.is_survey, candidates.count_first_buckets(), length(buckets)));
  const auto add_best = [&](const Expr& pairs, const Expr& later, const Expr& offers) {
    const auto add_if = [&](const Expr& is_wanted, const Expr& builder, Offer which) {
      return if_else(is_wanted & (offers[which] >= 0),
                     merge(builder, packed(number_of(offers[which]), later)), builder);
    };
    return let("pairs", add_if(literal(true), pairs, kPromising), [&](const Expr& more) {
      return add_if(is_false(progress.is_survey) | (offers[kPromising] < 0), more, kClosest);
    });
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
                   inner.in(if_else(logical_and(is_plausible, find(tested, pair) < 0), pair, integer(-1))),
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
