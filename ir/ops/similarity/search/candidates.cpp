#include "ir/ops/similarity/search/candidates.h"

#include <functional>

#include "ir/ops/sequence/idioms.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/similarity/search/families.h"
#include "ir/ops/similarity/search/lsh_buckets.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

/// Stands for no band at all, in which a whole family agrees.
constexpr std::int64_t kNoBand = kWholeBand - 1;

/// So many bands bring nearly all close copies together.
constexpr std::int64_t kFirstBands = 4;

Expr checked_rows(const Expr& families) {
  const Failure too_many{ErrorCode::overflow, "near_duplicates", "{0} rows have similar ones, past 2^31 - 1"};
  return let("rows", rows_with_relatives(families), [&](const Expr& rows) {
    return check(length(rows) <= INT32_MAX, rows, too_many, {length(rows)});
  });
}

Expr candidate_in(const Expr& member) { return max(member, member ^ -1); }

}  // namespace

Candidates::Candidates(const SignatureTable& table, const Expr& families, const Expr& bands, Names& names)
    : table_(table),
      families_(names("families", families)),
      rows_(names("rows", checked_rows(families_))),
      found_(names("found", find_members(bands))),
      members_(names("members", found_[0])) {}

Expr Candidates::row_of(const Expr& candidate) const { return lookup(rows_, cast(i64, candidate)); }
Expr Candidates::family_of(const Expr& candidate) const { return lookup(families_, row_of(candidate)); }

Expr Candidates::votes(const Expr& one, const Expr& other) const {
  return count_agreeing(table_.row(row_of(one)), table_.row(row_of(other)));
}

Expr Candidates::estimate(const Expr& votes) const { return share_of(votes, table_.samples); }

Expr Candidates::find_members(const Expr& bands) const {
  Names outer;
  const Expr sizes = outer("sizes", family_sizes(families_));
  const Expr in_large = outer("in_large", filter(range(count()), [&](const Expr& candidate) {
                                return lookup(sizes, family_of(candidate)) > kBucketWindow + 1;
                              }));
  enum State : std::uint8_t { kBand, kTakingPart, kMembers, kFirstMembers };
  const auto add_band = [&](const Expr& state) {
    Names names;
    const Expr band = names("band", state[kBand]);
    const auto keyed_by = [&](const UnaryFunction& key) {
      return map(state[kTakingPart], [&](const Expr& candidate) {
        return tuple({split_mix(key(row_of(candidate)), family_of(candidate)), candidate});
      });
    };
    const Expr keyed = if_else(band < 0, keyed_by([&](const Expr& row) {
                                 return if_else(band == kNoBand, constant(u64, 0), whole_key(table_, row));
                               }),
                               keyed_by([&](const Expr& row) { return band_key(table_, row, bands, band); }));
    const Expr added = map(shared_buckets(keyed), [](const Expr& member) {
      return cast(i32, if_else(member[kRank] == 0, member[kRow] ^ -1, member[kRow]));
    });
    const Expr members = names("members", joined(state[kMembers], added));
    return names.in(tuple({tuple({band + 1, in_large, members,
                                  if_else(band < kFirstBands, length(members), state[kFirstMembers])}),
                           (band + 1 < bands[0]) & (length(in_large) > 0)}));
  };
  const Expr start =
      tuple({integer(kNoBand), map(range(count()), std::identity()), empty_vector(i32), integer(0)});
  const Expr last = outer("last", iterate(start, add_band));
  return outer.in(tuple({last[kMembers], last[kFirstMembers]}));
}

Expr Candidates::buckets() const {
  const Expr offsets = filter(range(length(members_) + 1), [&](const Expr& seat) {
    return logical_or(seat == length(members_), lookup(members_, seat) < 0);
  });
  return segments(offsets, map(members_, candidate_in));
}

Expr Candidates::count_first_buckets() const {
  return count_if(slice(members_, integer(0), found_[1]), [](const Expr& member) { return member < 0; });
}

Expr Candidates::seats(const UnaryFunction& is_wanted) const {
  const auto add_seat = [&](const Expr& lists, const Expr& seat, const Expr& member) {
    const Expr candidate = cast(i64, candidate_in(member));
    return if_else(is_wanted(candidate), merge(lists, tuple({candidate, seat})), lists);
  };
  return result(for_each(members_, partitioner(i64, count()), add_seat));
}

Expr Candidates::nearest_before(const Expr& seat, std::int64_t reach, const UnaryFunction& is_wanted) const {
  const auto step_back = [&](const Expr& state) {
    Names names;
    const Expr at = names("at", state[0] - 1);
    const Expr member = names("member", lookup(members_, at));
    const Expr candidate = names("candidate", cast(i64, candidate_in(member)));
    const Expr is_it = names("is_it", is_wanted(candidate));
    return names.in(tuple({tuple({at, if_else(is_it, candidate, integer(-1))}),
                           is_false(is_it) & (member >= 0) & (seat - at < reach)}));
  };
  return if_else(lookup(members_, seat) < 0, integer(-1), iterate(tuple({seat, integer(-1)}), step_back)[1]);
}

}  // namespace spotweld::ir::ops
