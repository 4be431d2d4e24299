#pragma once

// Arrow's bitmaps.

#include "ir/data/value.h"
#include "runtime/io/arrow/abi.h"

namespace spotweld::arrow {

inline constexpr std::int64_t kLongest = std::int64_t{1} << 56;

/// Whether its offset and length can be added, and scaled to bytes.
inline bool has_possible_extent(const ArrowArray& array) {
  return array.offset >= 0 && array.offset <= kLongest && array.length >= 0 && array.length <= kLongest;
}

/// Null if the array says that it has no nulls.
inline const std::uint8_t* validity_of(const ArrowArray& array) {
  const bool may_have_nulls = array.null_count != 0 && array.n_buffers > 0 && array.buffers != nullptr;
  return may_have_nulls ? static_cast<const std::uint8_t*>(array.buffers[0]) : nullptr;
}

inline bool is_set(const std::uint8_t* bits, std::int64_t index) {
  return ((bits[index / 8] >> (index % 8)) & 1) != 0;
}

/// Among `length` elements from `start` on. An array whose extent is not possible has none.
bool has_nulls(const ArrowArray& array, std::int64_t start, std::int64_t length);

inline std::int64_t bitmap_bytes(std::int64_t length) { return (length + 7) / 8; }

/// Writes `length` of a column's bools, from `start` on, as a bitmap. Gives how many are false.
std::int64_t pack_bits(const ir::Column& bools, std::int64_t start, std::int64_t length, std::uint8_t* bits);

}  // namespace spotweld::arrow
