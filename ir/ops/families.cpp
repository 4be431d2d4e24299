#include "ir/ops/families.h"

#include <cstdint>
#include <functional>

#include "ir/ops/components.h"
#include "ir/ops/idioms.h"
#include "ir/ops/lsh_buckets.h"
#include "ir/ops/sequences.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

/// Joining passes over all the rows, so links wait until there is one for this many rows.
constexpr std::int64_t kRowsForEachLink = 32;

/// Merges {earlier row, later row} for the similar members of each bucket that are not yet in one family.
Expr link_members(const Expr& members, const Expr& families, const BinaryFunction& is_similar,
                  const Expr& builder) {
  return for_each(members, builder, [&](const Expr& links, const Expr& position, const Expr& member) {
    const Expr rank = member[kRank];
    const Expr family = lookup(families, member[kRow]);
    // The step past the window goes to the bucket's first row.
    const auto link = [&](const Expr& inner, const Expr& /*index*/, const Expr& step) {
      const Expr other = lookup(members, position - if_else(step < kBucketWindow, step + 1, rank))[kRow];
      const Expr is_new = logical_and(lookup(families, other) != family, is_similar(other, member[kRow]));
      return if_else(is_new, merge(inner, tuple({other, member[kRow]})), inner);
    };
    return for_each(range(min(rank, kBucketWindow + 1)), links, link);
  });
}

}  // namespace

// It takes a band at a time, so that memory does not grow with the bands. After the whole signature, the
// first of equal rows stands for all of them.
Expr find_families(const SignatureTable& table, const Expr& least, const Expr& bands, const Expr& shard) {
  const auto is_similar = [&](const Expr& one, const Expr& other) {
    return agreement(table.row(one), table.row(other)) >= least;
  };
  enum Round : std::uint8_t { kBand, kRows, kFamilies, kLinks };
  const Type link_type = Type::structure({i64, i64});
  const auto round = [&](const Expr& state) {
    Names names;
    const Expr band = names("band", state[kBand]);
    const Expr is_whole = band == kWholeBand;
    const auto keyed_by = [&](const UnaryFunction& key) {
      return map(state[kRows], [&](const Expr& row) { return tuple({key(row), row}); });
    };
    const Expr keyed =
        names("keyed", if_else(is_whole, keyed_by([&](const Expr& row) { return whole_key(table, row); }),
                               keyed_by([&](const Expr& row) { return band_key(table, row, bands, band); })));
    const Expr own =
        filter(keyed, [&](const Expr& pair) { return pair[0] % cast(u64, shard[1]) == cast(u64, shard[0]); });
    const Expr members = names("members", shared_buckets(if_else(is_whole | (shard[1] == 1), keyed, own)));
    const Expr links = names("links", result(link_members(members, state[kFamilies], is_similar,
                                                          merge_all(state[kLinks], appender(link_type)))));
    const Expr goes_on = names("goes_on", band + 1 < bands[0]);
    const Expr joins =
        names("joins", is_whole | is_false(goes_on) | (length(links) * kRowsForEachLink > table.rows));
    const Expr families =
        names("families", if_else(joins, join_groups(state[kFamilies], links), state[kFamilies]));
    const Expr firsts = filter(state[kRows], [&](const Expr& row) { return lookup(families, row) == row; });
    return names.in(tuple({tuple({band + 1, if_else(is_whole, firsts, state[kRows]), families,
                                  slice(links, integer(0), if_else(joins, integer(0), length(links)))}),
                           goes_on}));
  };
  const Expr drawn =
      filter(range(table.rows), [&](const Expr& row) { return is_false(is_empty_row(table.row(row))); });
  const Expr alone = map(range(table.rows), std::identity());
  return iterate(tuple({integer(kWholeBand), drawn, alone, empty_vector(link_type)}), round)[kFamilies];
}

Expr family_sizes(const Expr& families) {
  const Expr ones = map(families, [](const Expr& family) { return tuple({family, integer(1)}); });
  return collect(ones, vecmerger(repeated(integer(0), length(families)), BinaryOp::add));
}

Expr rows_with_relatives(const Expr& families) {
  return let("sizes", family_sizes(families), [&](const Expr& sizes) {
    return filter(range(length(families)), [&](const Expr& row) { return lookup(sizes, row) != 1; });
  });
}

}  // namespace spotweld::ir::ops
