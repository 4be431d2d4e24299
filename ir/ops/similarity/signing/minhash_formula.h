#pragma once

// What the forms of weighted minhash share: the variables, their table, and the formula for one entry and one
// sample.

#include <array>
#include <cstdint>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// The random variables that each column has for each sample.
enum MinHashVariable : std::uint8_t { kR, kLnC, kBeta, kMinHashVariableCount };
/// An f32 for each.
using Variables = std::array<Expr, kMinHashVariableCount>;

/// Where a variable lies in the table, for numbers or for IR. A column's samples lie side by side, as lanes
/// read them.
template <class Index>
Index table_position(const Index& column, MinHashVariable variable, const Index& sample,
                     const Index& samples) {
  return (column * kMinHashVariableCount + variable) * samples + sample;
}

struct MinHashTable {
  Expr variables;  ///< A vec[f32].
  Expr dim;
  Expr samples;

  /// `column` has any integer type.
  [[nodiscard]] Variables at(const Expr& column, const Expr& sample) const;
};

struct Draw {
  Expr ln_a;
  Expr t;
};

/// What reads the result must lie in the scope of `names`.
Draw draw(const Expr& ln_w, const Variables& variables, Names& names);

}  // namespace spotweld::ir::ops
