#include "ir/ops/lsh_buckets.h"

#include "ir/ops/components.h"
#include "ir/ops/dictionaries.h"
#include "ir/ops/ordering.h"
#include "ir/ops/sequences.h"
#include "ir/ops/sorting.h"

namespace spotweld::ir::ops {
namespace {

/// Sifting a member, which hashes each of its words, costs about as much as this many comparisons.
constexpr std::int64_t kSiftingCost = 128;

Type pair_type() { return Type::structure({ScalarKind::i64, ScalarKind::i64}); }

/// For each element, where its run of equal keys starts.
Expr run_starts(const Expr& vector, const UnaryFunction& key) {
  const auto start_or_zero = [&](const Expr& position, const Expr& element) {
    const Expr previous = lookup(vector, max(position - 1, 0));
    return if_else(is_not_distinct(key(previous), key(element)), integer(0), position);
  };
  return scan(map_with_index(vector, start_or_zero), BinaryOp::max);
}

Expr between(const Expr& start, const Expr& end) { return make(Range{start, end, integer(1)}); }

Expr first_and_last_between(const Expr& start, const Expr& end) {
  return make(Range{start, end, max(end - start - 1, 1)});
}

/// Pairs each member with the earlier ones at `partners(start of its bucket, its position)`, which is a
/// range, and gives the {earlier row, later row} that pass `keep`. The loop is over members, so threads share
/// a large bucket.
Expr pair_members(const Expr& members, const BinaryFunction& partners, const BinaryFunction& keep) {
  const auto pair_one = [&](const Expr& pairs, const Expr& position, const Expr& each) {
    const Expr row = field(each, 0)[kRow];
    return for_each(partners(field(each, 1), position), pairs,
                    [&](const Expr& inner, const Expr& /*index*/, const Expr& partner) {
                      const Expr other = lookup(members, partner)[kRow];
                      return if_else(keep(other, row), merge(inner, tuple({other, row})), inner);
                    });
  };
  return result(for_each(zip({members, run_starts(members, bucket_of)}), appender(pair_type()), pair_one));
}

Expr key_and_group(const Expr& member, const Expr& groups) {
  return tuple({member[kKey], lookup(groups, member[kRow])});
}

/// The members, with each group's as one run of their bucket, and longer runs first.
Expr arranged(const Expr& members, const Expr& groups) {
  const Expr ones =
      map(members, [&](const Expr& member) { return tuple({key_and_group(member, groups), integer(1)}); });
  const Expr counter = dictmerger(ones.type().element().fields()[0], ScalarKind::i64, BinaryOp::add);
  return let("sizes", collect(ones, counter), [&](const Expr& sizes) {
    return sort_by(members, [&](const Expr& member) {
      const Expr run = key_and_group(member, groups);
      return tuple({run[0], unary(UnaryOp::negate, value_of(sizes, run)), run[1]});
    });
  });
}

/// Where each of the arranged members' bucket starts, and where its group does within that.
struct Runs {
  Runs(const Expr& members, const Expr& groups, Names& names)
      : bucket_starts(names("bucket_starts", run_starts(members, bucket_of))),
        group_starts(names("group_starts", run_starts(members, [&](const Expr& member) {
                             return key_and_group(member, groups);
                           }))) {}

  /// How many pairs share a bucket but not a group. Only those can still change the result.
  [[nodiscard]] Expr open_pairs() const {
    const auto earlier = [](const Expr& starts) { return field(starts, 1) - field(starts, 0); };
    return reduce(map(zip({bucket_starts, group_starts}), earlier), BinaryOp::add);
  }

  Expr bucket_starts;
  Expr group_starts;
};

/// For the arranged members at the positions `seekers`, a pair with one similar row in each of the first
/// `most` groups that come before their own in their bucket, where there is such a row.
Expr link_to_earlier_groups(const Expr& members, const Runs& runs, const Expr& seekers, const Expr& most,
                            const BinaryFunction& is_similar) {
  Names names;
  const auto is_head = [&](const Expr& position) { return lookup(runs.group_starts, position) == position; };
  const Expr positions = range(length(members));
  const Expr heads = names("heads", filter(positions, is_head));
  const auto one_if_head = [&](const Expr& position) { return cast(ScalarKind::i64, is_head(position)); };
  const Expr numbers = names("numbers", scan(map(positions, one_if_head), BinaryOp::add));

  const auto link_one = [&](const Expr& pairs, const Expr& /*index*/, const Expr& position) {
    const Expr member = lookup(members, position);
    const Expr first = lookup(numbers, lookup(runs.bucket_starts, position)) - 1;
    const Expr count = min(lookup(numbers, position) - 1 - first, most);
    const auto search_group = [&](const Expr& inner, const Expr& /*index*/, const Expr& run) {
      Names found;
      const Expr end = found("end", lookup(heads, run + 1));
      const Expr match =
          found("match", iterate(lookup(heads, run), [&](const Expr& at) {
                  const Expr is_match = is_similar(lookup(members, at)[kRow], member[kRow]);
                  return if_else(is_match, tuple({at, literal(false)}), tuple({at + 1, at + 1 < end}));
                }));
      return found.in(
          if_else(match < end, merge(inner, tuple({lookup(members, match)[kRow], member[kRow]})), inner));
    };
    return for_each(between(first, first + count), pairs, search_group);
  };
  return names.in(result(for_each(seekers, appender(pair_type()), link_one)));
}

}  // namespace

Expr shared_buckets(const Expr& members) {
  return let("sorted", sort_by(members, bucket_of), [](const Expr& sorted) {
    const auto keep_shared = [&](const Expr& kept, const Expr& position, const Expr& member) {
      const auto shares_with = [&](const Expr& other) {
        return logical_and(is_within(other, length(sorted)), lookup(sorted, other)[kKey] == member[kKey]);
      };
      return if_else(logical_or(shares_with(position - 1), shares_with(position + 1)), merge(kept, member),
                     kept);
    };
    return result(for_each(sorted, appender(sorted.type().element()), keep_shared));
  });
}

Expr all_pairs(const Expr& members) {
  return pair_members(members, between, [](const Expr& other, const Expr& row) { return other != row; });
}

// A sample at a time, so that the dictionary is no larger than the members. Two similar rows vouch for each
// other in every sample in which they agree, so neither is ever the first to go.
Expr sift_members(const Expr& groups, const Expr& members, const SignatureTable& table,
                  const Expr& threshold) {
  Names outer;
  const Runs runs(members, groups, outer);
  // The counts are of the samples in which another group, or the first, may have the member's word.
  enum Suspect : std::uint8_t { kPosition, kInOther, kInFirst };
  const auto is_enough = [&](const Expr& count) { return share_of(count, table.samples) >= threshold; };
  const auto sift_by_sample = [&](const Expr& state) {
    Names names;
    const Expr sample = state[0];
    // Words whose keys collide only keep a member that could have gone.
    const auto key_of_word = [&](const Expr& suspect) {
      const Expr member = lookup(members, suspect[kPosition]);
      return split_mix(member[kKey], lookup(table.words, member[kRow] * table.samples + sample));
    };
    const Expr keyed = zip({names("keys", map(state[1], key_of_word)), state[1]});
    const Expr holders = map(keyed, [&](const Expr& each) {
      const Expr run = lookup(runs.group_starts, field(each, 1)[kPosition]);
      return tuple({field(each, 0), tuple({run, unary(UnaryOp::negate, run)})});
    });
    const Expr extremes =
        names("extremes", collect(holders, dictmerger(ScalarKind::u64, pair_type(), BinaryOp::min)));
    const Expr judged = map(keyed, [&](const Expr& each) {
      const Expr suspect = field(each, 1);
      const Expr ends = value_of(extremes, field(each, 0));
      const Expr is_in_one_run = ends[0] + ends[1] == 0;
      const Expr is_not_in_first = ends[0] > lookup(runs.bucket_starts, suspect[kPosition]);
      return tuple({suspect[kPosition], suspect[kInOther] - cast(ScalarKind::i64, is_in_one_run),
                    suspect[kInFirst] - cast(ScalarKind::i64, is_not_in_first)});
    });
    const Expr left =
        names("left", filter(judged, [&](const Expr& suspect) { return is_enough(suspect[kInOther]); }));
    return names.in(tuple({tuple({sample + 1, left}), (sample + 1 < table.samples) & (length(left) > 0)}));
  };
  const Expr all = map(range(length(members)),
                       [&](const Expr& position) { return tuple({position, table.samples, table.samples}); });
  const Expr later = filter(iterate(tuple({integer(0), all}), sift_by_sample)[1], [&](const Expr& suspect) {
    return lookup(runs.group_starts, suspect[kPosition]) != lookup(runs.bucket_starts, suspect[kPosition]);
  });
  return outer.in(map(
      later, [&](const Expr& suspect) { return tuple({suspect[kPosition], is_enough(suspect[kInFirst])}); }));
}

Expr join_similar(const Expr& groups, const Expr& members, const SignatureTable& table,
                  const Expr& threshold) {
  const auto is_similar = [&](const Expr& left, const Expr& right) {
    return agreement(table.row(left), table.row(right)) >= threshold;
  };
  // Two comparisons a row usually leave few groups in a bucket. That with the row before it joins a family
  // whose bucket starts with a stranger.
  const Expr families = join_groups(groups, pair_members(members, first_and_last_between, is_similar));

  // A round sifts the members, and then settles and removes each bucket's largest group. Once the rounds
  // would cost more than comparing the open pairs, the last one does that. So they at most double the work.
  enum Round : std::uint8_t { kGroups, kMembers, kSpent };
  const auto round = [&](const Expr& state) {
    Names names;
    const Expr known = groups_of(state[kGroups]);
    const Expr all = names("all", arranged(state[kMembers], known));
    const Runs runs(all, known, names);
    const Expr spent = names("spent", state[kSpent] + length(all) * kSiftingCost);
    const Expr goes_on = names("goes_on", runs.open_pairs() > spent);
    const Expr unsifted =
        map(range(length(all)), [](const Expr& position) { return tuple({position, literal(true)}); });
    const Expr left = names("left", if_else(goes_on, sift_members(known, all, table, threshold), unsifted));
    const auto position_of = [](const Expr& each) { return each[0]; };
    const Expr seekers = map(filter(left, [](const Expr& each) { return each[1]; }), position_of);
    const Expr links =
        link_to_earlier_groups(all, runs, seekers, if_else(goes_on, integer(1), length(all)), is_similar);
    return names.in(tuple(
        {tuple({join_groups(state[kGroups], links), gather(all, map(left, position_of)), spent}), goes_on}));
  };
  return iterate(tuple({families, members, integer(0)}), round)[kGroups];
}

}  // namespace spotweld::ir::ops
