#pragma once

// Some layouts point at their strings by address. A program reads those as slices of one vector of bytes that
// spans the host's memory, after checking each address against the buffer that it should lie in.

#include "ir/data/value.h"

namespace spotweld::ir {

inline constexpr std::int64_t kAddressSpaceLength = std::int64_t{1} << 62;

/// A vec[u8] whose element `i` is the byte at address `i`. Nothing may walk it or copy it.
inline Chunk address_space() { return Chunk::of({ScalarKind::u8, nullptr, 1}, kAddressSpaceLength); }

inline bool is_address_space(const Value& value) {
  return value.is_vector() && value.vector().length() == kAddressSpaceLength &&
         value.vector().chunks()[0].column.data == nullptr;
}

}  // namespace spotweld::ir
