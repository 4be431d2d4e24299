#pragma once

// A vector of vectors of flat elements, which is allocated whole and filled piece by piece.

#include <cstdint>

#include "runtime/memory/spilling.h"

namespace spotweld::runtime {

/// As `spillable_columns`, for so many `rows` that have `capacity` elements in all. Only the first offset is
/// written.
ir::Chunk nested_columns(const Memory& memory, const Type& element, std::int64_t rows, std::int64_t capacity,
                         Spilling spilling);

/// Like `copy_elements` between chunks in memory that do not overlap, but what it writes bypasses the cache.
/// That is several times as fast where `to` is too large to stay there.
void stream_elements(const ir::Chunk& from, std::int64_t first, const ir::Chunk& to, std::int64_t position,
                     std::int64_t count);

/// Writes where each vector of `from` ends, plus `shift`, as where those of `to` end, from `row` on. The
/// offsets of `from` must be packed, and may be the same ones.
void copy_ends(const ir::Chunk& from, const ir::Chunk& to, std::int64_t row, std::int64_t shift);

void write_offset(const ir::Chunk& vectors, std::int64_t row, std::int64_t offset);

/// `vectors` without the elements after its last. If they are most of its room, it is no longer fit to hand
/// out, so that packing it frees them.
ir::Chunk without_spare_room(ir::Chunk vectors);

}  // namespace spotweld::runtime
