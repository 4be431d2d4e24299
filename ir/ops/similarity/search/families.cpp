#include "ir/ops/similarity/search/families.h"

#include <cstdint>
#include <functional>

#include "ir/ops/sequence/idioms.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/similarity/search/components.h"
#include "ir/ops/similarity/search/lsh_buckets.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

/// Joining passes over all the rows, so links wait until there is one for this many rows.
constexpr std::int64_t kRowsForEachLink = 32;

/// Merges {earlier row, later row} for the similar members of each bucket that nothing else connects.
Expr link_members(const Expr& members, const Expr& families, const BinaryFunction& is_similar,
                  const Expr& builder) {
  const auto row_at = [&](const Expr& position) { return lookup(members, position)[kRow]; };
  const auto is_apart = [&](const Expr& one, const Expr& other) {
    return lookup(families, one) != lookup(families, other);
  };
  // In a bucket of copies, every member goes with the first, and is then compared with no other.
  const Expr with_first = map_with_index(members, [&](const Expr& position, const Expr& member) {
    const Expr first = row_at(position - member[kRank]);
    return logical_or(is_false(is_apart(first, member[kRow])), is_similar(first, member[kRow]));
  });
  return let("with_first", with_first, [&](const Expr& goes_with_first) {
    return for_each(members, builder, [&](const Expr& links, const Expr& position, const Expr& member) {
      const Expr rank = member[kRank];
      const Expr row = member[kRow];
      // Step 0 goes to the bucket's first row, and the others go back through the window.
      const auto link = [&](const Expr& inner, const Expr& /*index*/, const Expr& step) {
        const Expr place = position - if_else(step == 0, rank, step);
        const Expr both_go = lookup(goes_with_first, position) & lookup(goes_with_first, place);
        const Expr other = row_at(place);
        const Expr is_link =
            if_else(step == 0, both_go, logical_and(is_false(both_go), is_similar(other, row)));
        return if_else(logical_and(is_apart(other, row), is_link), merge(inner, tuple({other, row})), inner);
      };
      return for_each(range(min(rank, kBucketWindow + 1)), links, link);
    });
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
