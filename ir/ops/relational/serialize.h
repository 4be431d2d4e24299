#pragma once

// Weld's serialised form: packed, little-endian, and with no word of the type.
//
//   scalar       its bytes; a bool is 0 or 1
//   struct       its fields
//   vector       an i64 length, and its elements; a string is the vector of its bytes
//   dictionary   the vector of its entries
//   nullable     a bool, and only if that is true, the payload
//
// Simd values and builders have none.

#include <cstdint>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// No data bounds the length of a vector whose elements take no bytes, so `deserialize` refuses any above
/// this.
inline constexpr std::int64_t kMostEmptyElements = 1 << 20;

/// Gives a vec[i8].
Expr serialize(const Expr& value);

/// From a vec[i8] or a vec[u8]. Too few bytes or too many, an impossible length, a bool that is not 0 or 1,
/// invalid UTF-8 and a repeated key are errors that name the byte. No length is trusted before it is checked.
Expr deserialize(const Type& type, const Expr& bytes);

}  // namespace spotweld::ir::ops
