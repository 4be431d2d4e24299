#pragma once

// The three kinds of minhash, each with its random tables and the origin of its signatures.

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "ir/ops/similarity/signing/lazy_ranking.h"
#include "ir/ops/similarity/signing/minhash.h"
#include "ir/ops/similarity/signing/signatures.h"

namespace spotweld::ir::ops {

/// MinHash of sets, in the scheme `affine32` or `legacy`.
class SetGenerator {
 public:
  SetGenerator(std::int64_t samples, std::uint32_t seed, Scheme scheme = Scheme::affine32);

  /// `shingles` are the version, the unit and the size that the origin records.
  [[nodiscard]] Expr sign(const Expr& sets, const std::array<std::int64_t, 3>& shingles = {-1, -1, -1}) const;

 private:
  std::uint32_t seed_;
  Scheme scheme_;
  Expr permutations_;
};

/// One of weighted minhash's variables as users have it, with `dim` values for each sample in turn.
struct VariableArray {
  std::string_view name;  ///< For errors.
  std::span<const float> values;
};

/// Copies one variable from a generator's table to such an array.
void copy_variable(MinHashVariable variable, std::int64_t dim, std::int64_t samples, const float* table,
                   float* array);

/// Weighted minhash with a table of variables.
struct WeightedGenerator {
  /// Throws unless a generator can have that shape.
  static void check_shape(std::int64_t dim, std::int64_t samples);
  /// Copies the variables. Throws if one could make the formula overflow.
  static WeightedGenerator given(std::int64_t dim, std::int64_t samples,
                                 const std::array<VariableArray, kMinHashVariableCount>& arrays);
  /// With the variables that datasketch draws.
  static WeightedGenerator drawn(std::int64_t dim, std::int64_t samples, std::uint32_t seed);

  [[nodiscard]] Expr sign(const Expr& matrix, const std::optional<RowRange>& only = std::nullopt) const;

  std::int64_t dim;
  std::int64_t samples;
  Expr variables;
  std::optional<LazyRanking> ranking;
  std::int64_t seed = -1;  ///< Unless the variables were drawn.
};

}  // namespace spotweld::ir::ops
