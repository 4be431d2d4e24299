#pragma once

// Weighted minhash of long rows, with the same result from a small share of the (entry, sample) pairs.
//
// `ln_a >= ln_c - r - ln_w`, and a sample's winner lies near `-ln(total weight)`. So with each column's
// samples ranked by `ln_c - r`, only the first few of them can come under a bar a little above that.

#include <cstdint>

#include "ir/core/build.h"
#include "ir/ops/similarity/signing/minhash_formula.h"

namespace spotweld::ir::ops {

/// The fewest entries for which pruning pays.
std::int64_t shortest_pruned_row(std::int64_t samples);

/// How many of each column's samples a ranking holds.
constexpr std::int64_t ranking_depth(std::int64_t samples) { return (samples + 3) / 4; }

/// A ranking is the struct of these vectors. It is empty if it has not been made.
enum RankingPart : std::uint8_t {
  kLeastBounds,  ///< A u8 for each column: the bound of its first rank, rounded down.
  kRanks,        ///< `kWordsInRank` u64s for each column and rank.
};
inline constexpr std::int64_t kWordsInRank = 2;
Type ranking_type();

/// The ranking of a table's columns, to a `depth` from 1 to its samples.
Expr rank_columns(const MinHashTable& table, const Expr& depth);

struct MinHashRanking {
  Expr parts;
  Expr depth;
  Expr shortest_row;  ///< 1 or more.

  /// Whether a row with these entries is to be pruned.
  [[nodiscard]] Expr serves(const Expr& entries) const {
    return (length(entries) >= shortest_row) & (length(parts[kLeastBounds]) > 0);
  }
};

/// For each sample of a row, {whether its winner was found, k, t}. Few are not, if the variables have their
/// usual distributions. `entries` are {u32 k, ln(weight)}, and their f64 `total` weight only guides the
/// search.
Expr prune_row(const Expr& entries, const Expr& total, const MinHashTable& table,
               const MinHashRanking& ranking);

}  // namespace spotweld::ir::ops
