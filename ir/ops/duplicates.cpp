#include "ir/ops/duplicates.h"

#include <cstdint>
#include <functional>

#include "ir/ops/components.h"
#include "ir/ops/lsh_buckets.h"
#include "ir/ops/sequences.h"
#include "ir/ops/signatures.h"
#include "ir/ops/sorting.h"

namespace spotweld::ir::ops {
namespace {

/// {key, row} for the rows whose keys may repeat. Counting leaves out most of the others, which spares the
/// sort's time and memory.
Expr crowded_members(const Expr& keys, const Expr& rows) {
  const Expr slots = length(keys) * 4;
  const auto slot_of = [&](const Expr& key) { return cast(ScalarKind::i64, key >> 1) % max(slots, 1); };
  const auto count = [](std::int64_t number) { return constant(ScalarKind::u32, number); };
  const Expr ones = map(keys, [&](const Expr& key) { return tuple({slot_of(key), count(1)}); });
  const Expr zeros = map(range(slots), [&](const Expr& /*slot*/) { return count(0); });
  return let("counts", collect(ones, vecmerger(zeros, BinaryOp::add)), [&](const Expr& counts) {
    return filter(zip({keys, rows}),
                  [&](const Expr& member) { return lookup(counts, slot_of(field(member, kKey))) != 1; });
  });
}

/// Band -1 is the whole signature. After it the first of equal rows stands for all, so copies cost no more.
Expr join_by_bands(const SignatureTable& table, const Expr& threshold, const Expr& bands) {
  enum Round : std::uint8_t { kBand, kRows, kForest };
  const auto round = [&](const Expr& state) {
    Names names;
    const Expr is_whole = state[kBand] < 0;
    const Expr start = names("start", max(state[kBand], 0) * bands[1]);
    const Expr size = names("size", if_else(is_whole, table.samples, bands[1]));
    const Expr keys = names(
        "keys", map(state[kRows], [&](const Expr& row) { return hash(slice(table.row(row), start, size)); }));
    const Expr members = names("members", shared_buckets(crowded_members(keys, state[kRows])));
    const Expr forest =
        names("forest", if_else(length(members) > 0, join_similar(state[kForest], members, table, threshold),
                                state[kForest]));
    const Expr firsts =
        filter(state[kRows], [&](const Expr& row) { return lookup(groups_of(forest), row) == row; });
    const Expr next = state[kBand] + 1;
    return names.in(tuple({tuple({next, if_else(is_whole, firsts, state[kRows]), forest}), next < bands[0]}));
  };
  const Expr drawn = filter(range(table.rows),
                            [&](const Expr& row) { return is_empty_row(table.row(row)) == literal(false); });
  return iterate(tuple({integer(-1), drawn, empty_forest(table.rows)}), round)[kForest];
}

Expr sorted_with_similarity(const Expr& pairs, const SignatureTable& table) {
  const Expr rising =
      map(pairs, [](const Expr& pair) { return tuple({min(pair[0], pair[1]), max(pair[0], pair[1])}); });
  const Expr sorted = sort_by(rising, std::identity());
  return map(sorted, [&](const Expr& pair) {
    return tuple({pair[0], pair[1], agreement(table.row(pair[0]), table.row(pair[1]))});
  });
}

}  // namespace

Expr find_duplicates(const Expr& signatures, const Expr& threshold, const Expr& bands) {
  Names names;
  const SignatureTable table("find_duplicates", signatures, names);
  const Expr forest = names("forest", join_by_bands(table, threshold, bands));
  const Expr numbered = map_with_index(
      groups_of(forest), [](const Expr& row, const Expr& first) { return tuple({first, row}); });
  const Expr members = filter(numbered, [](const Expr& pair) { return pair[0] != pair[1]; });
  return names.in(tuple({groups_of(forest), sorted_with_similarity(members, table),
                         sorted_with_similarity(links_of(forest), table)}));
}

}  // namespace spotweld::ir::ops
