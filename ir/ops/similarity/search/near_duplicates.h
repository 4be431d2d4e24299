#pragma once

// The search for near-duplicates, in stages. A caller may run them in one graph, read a corpus between them,
// or spread them over machines, and gets the same result.

#include <optional>
#include <string>

#include "ir/core/build.h"
#include "ir/ops/similarity/search/keepers.h"
#include "ir/ops/similarity/signing/generators.h"
#include "ir/ops/similarity/signing/shingles.h"

namespace spotweld::ir::ops {

struct DuplicateSearch {
  /// Texts decide which rows match. Errors are in the name of `operation`.
  static DuplicateSearch exact(const std::string& operation, double threshold, const ShingleRules& shingles,
                               std::int64_t samples, std::uint32_t seed);
  /// Estimates decide.
  static DuplicateSearch estimated(const std::string& operation, double threshold,
                                   const std::optional<Expr>& bands);

  /// The signatures that an exact search needs.
  [[nodiscard]] Expr sign(const Expr& texts) const;
  /// One of the texts as a vec[u8], whichever type it had.
  [[nodiscard]] Expr bytes_at(const Expr& texts, const Expr& row) const;

  /// As families.h has them. `signatures` must be of `compared_hashes` if the search is exact.
  [[nodiscard]] Expr families(const Expr& signatures, const Expr& shard) const;
  /// As keepers.h has them. `bytes_of` gives a row's text, and is called only if the search is exact, and
  /// only for rows with relatives.
  [[nodiscard]] Expr copies(const Expr& signatures, const Expr& families, const UnaryFunction& bytes_of,
                            const Rounds& rounds = {}) const;

  /// For each row, the kept row that it matches, or itself. An exact search needs the `texts`.
  [[nodiscard]] Expr keepers(const Expr& signatures, const Expr& families,
                             const std::optional<Expr>& texts) const;

  std::string operation;
  Expr threshold;
  std::optional<Expr> bands;  ///< By default they are chosen for recall.
  /// With these the search is *exact*: texts decide which rows match. Without, estimates do.
  std::optional<ShingleRules> shingles;
  std::optional<SetGenerator> generator;
};

}  // namespace spotweld::ir::ops
