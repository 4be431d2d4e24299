#pragma once

// One total order on every type that holds no dictionary and no builder. It is DuckDB's, and two values are
// equal in it exactly when they are one key.
//
// Structs, vectors and strings are lexicographic, and a prefix comes first. Strings go by code point. -0
// equals 0. NaN equals NaN and follows every number; null equals null and follows everything, at any depth.
// The two operands need only have a common type.

#include <cstdint>
#include <string_view>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// Descending reverses the order, but NaNs and nulls stay last.
enum class Direction : std::uint8_t { ascending, descending };

/// Throws a type error about `operation` unless values of these types can be compared.
void expect_comparable(std::string_view operation, const Type& left, const Type& right);

/// The i32 -1, 0 or 1, as `left` comes before, with or after `right`.
Expr compare(const Expr& left, const Expr& right, Direction direction = Direction::ascending);
/// Whether `compare` gives 1, at less cost.
Expr comes_after(const Expr& left, const Expr& right, Direction direction);
/// Whether `compare` gives 0, at less cost: vectors of different lengths are not read.
Expr is_not_distinct(const Expr& left, const Expr& right);

}  // namespace spotweld::ir::ops
