#pragma once

#include <cstdint>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

enum class JoinKind : std::uint8_t {
  inner,  ///< vec[{L, R}]: each pair of elements that match.
  left,   ///< vec[{L, R?}]: those, and each left element that has no match, with a null.
  semi,   ///< vec[L]: the left elements that have a match.
  anti,   ///< vec[L]: those that have none.
};

/// Matches elements whose keys are equal, through a hash table of `right`. The result is in the order of
/// `left`, and then of `right`. The keys need only have a common type. As in SQL, a key that is null, or is a
/// struct with such a field, matches nothing; NaN matches NaN.
Expr hash_join(JoinKind kind, const Expr& left, const Expr& right, const UnaryFunction& left_key,
               const UnaryFunction& right_key);

}  // namespace spotweld::ir::ops
