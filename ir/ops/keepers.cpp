// Tests are slow, and which are needed depends on the results of others. So the work goes in rounds. Each
// proposes pairs among the candidates that are kept so far, tests the new ones in parallel, and then decides
// afresh which are kept, from all the matches. So after any round, each row that goes matches a row that
// stays.

#include "ir/ops/keepers.h"

#include <cstdint>
#include <functional>

#include "ir/ops/candidates.h"
#include "ir/ops/dictionaries.h"
#include "ir/ops/idioms.h"
#include "ir/ops/proposals.h"
#include "ir/ops/recurrence.h"
#include "ir/ops/sequences.h"
#include "ir/ops/sorting.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

// A family usually stops changing within a few rounds. One that goes on is a long chain in the order of the
// input, such as a page's revisions, where a round settles only the next link. So from some round on, every
// other one takes such families in order, and the last is one of those.
constexpr std::int64_t kFirstRoundInOrder = 13;
constexpr std::int64_t kLastRound = 17;

enum Match : std::uint8_t { kEarlier, kLater, kSimilarity };

/// The fields of what the rounds hand on. `kChanged` has a u8 for each candidate that is set if the last
/// round has kept it, removed it or found it a match.
enum State : std::uint8_t { kMatches, kKept, kRound, kChanged, kTested, kIsOpen };

/// The distinct elements of `few` that are not among `many`, which is only scanned.
Expr without(const Expr& few, const Expr& many) {
  Names names;
  const Expr wanted = names("wanted", key_set(few));
  const Expr known =
      names("known", key_set(filter(many, [&](const Expr& one) { return find(wanted, one) >= 0; })));
  const Expr distinct = map(entries(wanted), [](const Expr& entry) { return entry[0]; });
  return names.in(filter(distinct, [&](const Expr& one) { return find(known, one) < 0; }));
}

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

Expr decide(const Expr& matches, const Candidates& candidates) {
  return let("partners", partners_in(matches, candidates), [&](const Expr& partners) {
    return bit_recurrence(candidates.count(), [&](const Expr& candidate, const UnaryFunction& is_kept) {
      return is_false(has_kept_partner(partners, candidate, is_kept));
    });
  });
}

Expr propose_for_chains(const Candidates& candidates, const Judge& judge, const Expr& rows,
                        const Expr& state) {
  Names names;
  const Expr of_families = map_with_index(state[kChanged], [&](const Expr& candidate, const Expr& flag) {
    return tuple({candidates.family_of(candidate), flag});
  });
  const Expr open =
      names("open", collect(of_families, vecmerger(repeated(constant(u8, 0), rows), BinaryOp::max)));
  const auto is_open = [&](const Expr& candidate) {
    return lookup(open, candidates.family_of(candidate)) > 0;
  };
  const Expr partners = names("partners", partners_in(state[kMatches], candidates));
  return names.in(propose_in_order(candidates, judge, is_open, partners, state[kTested]));
}

Expr run_rounds(const Candidates& candidates, const Judge& judge, const Expr& buckets, const Expr& rows,
                const Rounds& rounds) {
  const Expr count = candidates.count();
  const auto round = [&](const Expr& state) {
    Names names;
    const Expr is_first = names("is_first", state[kRound] == 0);
    const Expr in_buckets =
        propose_in_buckets(candidates, judge, buckets, state[kKept], state[kChanged], is_first);
    const Expr is_in_order = (state[kRound] >= kFirstRoundInOrder) & (state[kRound] % 2 == kLastRound % 2);
    const Expr offers = names(
        "offers", rounds.takes_chains
                      ? if_else(is_in_order, propose_for_chains(candidates, judge, rows, state), in_buckets)
                      : in_buckets);
    const Expr pairs = names("pairs", sort_by(without(offers, state[kTested]), std::identity()));
    const Expr found = names("found", matches_among(candidates, judge, pairs));
    const Expr matches = names("matches", joined(state[kMatches], found));
    const Expr kept = names("kept", if_else(length(found) > 0, decide(matches, candidates), state[kKept]));
    const Expr flipped = map(range(count), [&](const Expr& candidate) {
      return cast(u8, is_first | (bit_at(kept, candidate) != bit_at(state[kKept], candidate)));
    });
    const Expr matched =
        map(found, [](const Expr& match) { return tuple({cast(i64, match[kLater]), constant(u8, 1)}); });
    const Expr changed = collect(matched, vecmerger(flipped, BinaryOp::max));
    const Expr is_open = names("is_open", is_first | (length(found) > 0));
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
