#pragma once

// Ioffe's consistent weighted sampling. docs/minhash.md gives the formulas, and signatures.h the result.

#include <cstdint>
#include <optional>
#include <span>

#include "ir/core/build.h"
#include "ir/ops/similarity/signing/minhash_formula.h"
#include "ir/ops/similarity/signing/minhash_pruning.h"

namespace spotweld::ir::ops {

/// Fills `table` with what datasketch draws for `seed`.
void draw_minhash_variables(std::int64_t dim, std::int64_t samples, std::uint32_t seed,
                            std::span<float> table);

/// The rows from `begin`, which is not negative, up to `end`, which is clamped and not below `begin`.
struct RowRange {
  Expr begin;
  Expr end;
};

/// The signatures of a matrix's rows, or of a range of them. A `ranking` of the table makes long rows faster.
Expr weighted_minhash(const Expr& matrix, const MinHashTable& table,
                      const std::optional<MinHashRanking>& ranking,
                      const std::optional<RowRange>& only = std::nullopt);

/// The signatures of a matrix, or of a vector of vectors of {integer token, weight}, with variables that are
/// hashed from (seed, token, sample).
Expr token_minhash(const Expr& rows, const Expr& samples, const Expr& seed);

}  // namespace spotweld::ir::ops
