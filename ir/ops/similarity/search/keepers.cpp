// Tests are slow, and which are needed depends on the results of others. So the work goes in rounds. Each
// proposes pairs among the candidates that are kept so far, tests the new ones in parallel, and then decides
// afresh which are kept, from all the matches. So after any round, each row that goes matches a row that
// stays.

#include "ir/ops/similarity/search/keepers.h"

#include <cstdint>
#include <functional>

#include "ir/ops/relational/dictionaries.h"
#include "ir/ops/relational/grouping.h"
#include "ir/ops/sequence/idioms.h"
#include "ir/ops/sequence/recurrence.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sequence/sorting.h"
#include "ir/ops/similarity/search/candidates.h"
#include "ir/ops/similarity/search/proposals.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

// A family usually stops changing within a few rounds. There are two reasons for one to go on, and from some
// round on, each is dealt with once in a period.
constexpr std::int64_t kPeriod = 6;
// Its copies may have matched each other before the keeper that they all match, so that each removal brings
// others back. A survey tests them all against the popular keepers.
constexpr std::int64_t kFirstLateSurvey = 11;
// Or it is a long chain in the order of the input, such as a page's revisions, where a round settles only the
// next link. A round that takes it in order settles them all, and so the last round is one of those.
constexpr std::int64_t kFirstRoundInOrder = 13;
constexpr std::int64_t kLastRound = kFirstRoundInOrder + 4 * kPeriod;

Expr recurs(const Expr& round, std::int64_t first) {
  return (round >= first) & ((round - first) % kPeriod == 0);
}

enum Match : std::uint8_t { kEarlier, kLater, kSimilarity };

/// The fields of what the rounds hand on. `kChanged` has a u8 for each candidate that is set if the last
/// round has kept it, removed it or found it a match.
enum State : std::uint8_t { kMatches, kKept, kRound, kChanged, kTested, kIsOpen };

Expr matches_among(const Candidates& candidates, const Judge& judge, const Expr& pairs) {
  const Expr rows = map(pairs, [&](const Expr& pair) {
    return tuple({candidates.row_of(high_of(pair)), candidates.row_of(low_of(pair))});
  });
  const Expr tested = map(zip({pairs, let("rows", rows, judge.similarities)}), [](const Expr& two) {
    return tuple({cast(i32, high_of(field(two, 0))), cast(i32, low_of(field(two, 0))), field(two, 1)});
  });
  return filter(tested, [&](const Expr& match) { return match[kSimilarity] >= judge.threshold; });
}

Expr later_and_earlier(const Expr& match) { return tuple({cast(i64, match[kLater]), match[kEarlier]}); }

/// For each candidate, the earlier ones that it matches.
Expr partners_in(const Expr& matches, const Candidates& candidates) {
  const auto keyed = [](const Expr& /*index*/, const Expr& match) { return later_and_earlier(match); };
  return partition(matches, keyed, candidates.count());
}

/// Only a kept candidate has any.
Expr count_followers(const Expr& state, const Candidates& candidates) {
  const Expr ones = map(state[kMatches], [&](const Expr& match) {
    const Expr earlier = cast(i64, match[kEarlier]);
    return tuple({earlier, cast(i32, bit_at(state[kKept], earlier))});
  });
  return collect(ones, vecmerger(repeated(constant(i32, 0), candidates.count()), BinaryOp::add));
}

Expr decide(const Expr& matches, const Candidates& candidates) {
  return let("partners", partners_in(matches, candidates), [&](const Expr& partners) {
    return bit_recurrence(candidates.count(), [&](const Expr& candidate, const UnaryFunction& is_kept) {
      return is_false(has_kept_partner(partners, candidate, is_kept));
    });
  });
}

/// A u8 for each candidate, which is set if anything in its family has changed.
Expr find_open(const Candidates& candidates, const Expr& rows, const Expr& changed) {
  const Expr of_families = map_with_index(changed, [&](const Expr& candidate, const Expr& flag) {
    return tuple({candidates.family_of(candidate), flag});
  });
  return let("open", collect(of_families, vecmerger(repeated(constant(u8, 0), rows), BinaryOp::max)),
             [&](const Expr& open) {
               return map(range(candidates.count()), [&](const Expr& candidate) {
                 return lookup(open, candidates.family_of(candidate));
               });
             });
}

Expr run_rounds(const Candidates& candidates, const Judge& judge, const Expr& buckets, const Expr& rows,
                const Rounds& rounds) {
  const Expr count = candidates.count();
  const auto round = [&](const Expr& state) {
    Names names;
    const Expr is_survey = names("is_survey", (state[kRound] == 0) | recurs(state[kRound], kFirstLateSurvey));
    const Expr is_in_order = recurs(state[kRound], kFirstRoundInOrder);
    const Expr searched = names(
        "searched",
        if_else(is_survey | is_in_order, find_open(candidates, rows, state[kChanged]), state[kChanged]));
    const Expr tested = names("tested", key_set(state[kTested]));
    const Expr followers = names("followers", count_followers(state, candidates));
    Expr offers = propose_in_buckets(candidates, judge, buckets,
                                     {is_survey, state[kKept], followers, searched, tested});
    if (rounds.takes_chains) {
      const auto is_open = [&](const Expr& candidate) { return lookup(searched, candidate) > 0; };
      offers = if_else(is_in_order,
                       let("partners", partners_in(state[kMatches], candidates),
                           [&](const Expr& partners) {
                             return propose_in_order(candidates, judge, is_open, partners, tested);
                           }),
                       offers);
    }
    const Expr untested = filter(offers, [&](const Expr& pair) { return find(tested, pair) < 0; });
    const Expr pairs = names("pairs", sort_by(unique(untested), std::identity()));
    const Expr found = names("found", matches_among(candidates, judge, pairs));
    const Expr matches = names("matches", joined(state[kMatches], found));
    const Expr kept = names("kept", if_else(length(found) > 0, decide(matches, candidates), state[kKept]));
    // The buckets that a survey has passed over are still to be searched.
    const Expr flipped = map_with_index(searched, [&](const Expr& candidate, const Expr& flag) {
      return cast(u8,
                  (is_survey & (flag > 0)) | (bit_at(kept, candidate) != bit_at(state[kKept], candidate)));
    });
    const Expr matched =
        map(found, [](const Expr& match) { return tuple({cast(i64, match[kLater]), constant(u8, 1)}); });
    const Expr changed = collect(matched, vecmerger(flipped, BinaryOp::max));
    const Expr is_open = names("is_open", is_survey | (length(found) > 0));
    return names.in(
        tuple({tuple({matches, kept, state[kRound] + 1, changed, joined(state[kTested], pairs), is_open}),
               is_open & (state[kRound] < (rounds.takes_chains ? kLastRound : kFirstRoundInOrder - 1))}));
  };
  const Expr start =
      tuple({empty_vector(Type::structure({i32, i32, f64})), repeated(literal(UINT64_MAX), (count >> 6) + 1),
             integer(0), repeated(constant(u8, 1), count), empty_vector(i64), literal(true)});
  return iterate(rounds.resumed.value_or(start), round);
}

}  // namespace

Expr find_copies(const SignatureTable& table, const Expr& families, const Expr& bands, const Judge& judge,
                 const Rounds& rounds) {
  Names names;
  const Candidates candidates(table, families, bands, names);
  const Expr last = names(
      "last", run_rounds(candidates, judge, names("buckets", candidates.buckets()), table.rows, rounds));
  const Expr with_kept = names("with_kept", filter(last[kMatches], [&](const Expr& match) {
                                 return bit_at(last[kKept], cast(i64, match[kEarlier]));
                               }));
  const Expr none = repeated(constant(i32, INT32_MAX), candidates.count());
  const Expr earliest =
      names("earliest", collect(map(with_kept, later_and_earlier), vecmerger(none, BinaryOp::min)));
  const Expr chosen = filter(with_kept, [&](const Expr& match) {
    return lookup(earliest, cast(i64, match[kLater])) == match[kEarlier];
  });
  const Expr sorted =
      sort_by(chosen, [](const Expr& match) { return packed(match[kEarlier], match[kLater]); });
  const Expr copies = map(sorted, [&](const Expr& match) {
    return tuple({candidates.row_of(match[kEarlier]), candidates.row_of(match[kLater]), match[kSimilarity]});
  });
  return names.in(tuple({copies, last, last[kIsOpen] & literal(!rounds.takes_chains)}));
}

Expr keepers_of(const Expr& copies, const Expr& count) {
  return collect(map(copies, later_and_earlier),
                 vecmerger(map(range(count), std::identity()), BinaryOp::min));
}

}  // namespace spotweld::ir::ops
