#pragma once

// What is known of a vector's length while its graph is being built.

#include <cstdint>
#include <optional>

#include "ir/core/expr.h"

namespace spotweld::ir {

/// The loop that makes `vector`, if that appends one element in each iteration.
const For* mapping_loop(const Expr& vector);

/// The length of data, and of the zips and maps that lie directly over data.
std::optional<std::int64_t> known_length(const Expr& vector);

/// A number that an integer, or the length of a vector or a dictionary, does not exceed. One is known of data
/// and of ranges up to a plain number, and of maps, filters, zips, slices and segments of them. The search
/// stops at the first that is `enough` or less.
std::optional<std::int64_t> size_bound(const Expr& value, std::int64_t enough);

/// The length of a vector that is known to hold the i64s 0, 1, 2 and so on.
std::optional<Expr> length_if_consecutive(const Expr& vector);

}  // namespace spotweld::ir
