#pragma once

// The search for near-duplicates, in stages. A caller may run them in one graph, read a corpus between them,
// or spread them over machines, and gets the same result.

#include <optional>
#include <string>

#include "ir/core/build.h"
#include "ir/ops/similarity/search/keepers.h"
#include "ir/ops/similarity/signing/shingles.h"

namespace spotweld::ir::ops {

struct DuplicateSearch {
  /// As families.h has them. `signatures` must be of `compared_hashes` if the search is exact.
  [[nodiscard]] Expr families(const Expr& signatures, const Expr& shard) const;
  /// As keepers.h has them. `bytes_of` gives a row's text, and is called only if the search is exact, and
  /// only for rows with relatives.
  [[nodiscard]] Expr copies(const Expr& signatures, const Expr& families, const UnaryFunction& bytes_of,
                            const Rounds& rounds = {}) const;

  std::string operation;
  Expr threshold;
  std::optional<Expr> bands;  ///< By default they are chosen for recall.
  /// With these the search is *exact*: texts decide which rows match. Without, estimates do.
  std::optional<ShingleRules> shingles;
};

}  // namespace spotweld::ir::ops
