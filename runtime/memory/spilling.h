#pragma once

// Vectors on disk. A spilled column is a view of a mapping, so whatever reads columns reads it too.

#include <cstdint>

#include "runtime/memory/memory.h"

namespace spotweld::runtime {

/// Whether a vector may lie on disk. One that is to be handed out may not.
enum class Spilling : std::uint8_t { if_short, never };

/// The same chunks, with each column that is in the host's memory on disk instead. If they are too small to
/// be worth it, or there is no room, they stay where they are.
ir::Vector spilled(const ir::Vector& vector, const Memory& memory);

/// Like `Memory::allocate`, but on disk if memory is short and the disk has room. Only `copy_elements` can
/// write to those.
ir::Chunk spillable_columns(const Memory& memory, const Type& element, std::int64_t length,
                            Spilling spilling = Spilling::if_short);

/// Whether any of its columns is on disk.
bool is_spilled(const ir::Chunk& chunk);
bool is_spilled(const ir::Vector& vector);

/// Copies `count` packed flat elements, from number `first` on, over those of `to` from `position` on. In
/// memory, they may overlap.
void copy_elements(const ir::Chunk& from, std::int64_t first, const ir::Chunk& to, std::int64_t position,
                   std::int64_t count);

/// Like `Chunk::offset`, but it maps no page of a spilled column, so that a search leaves none resident.
std::int64_t peek_offset(const ir::Chunk& vectors, std::int64_t row);

/// Takes what has been read of spilled columns out of the process's resident memory.
void evict(const ir::Chunk& chunk, std::int64_t first, std::int64_t end);
void evict(const ir::Value& value);

/// Gives the system the pages of the first `count` flat elements, which must never be read again. It leaves
/// alone any column that another chunk views too, and what a host's allocator gave. The limit still counts
/// them.
void discard_front(const ir::Chunk& flat, std::int64_t count);

/// Makes it unfit to hand out, so that it is copied instead.
void mark_as_shared(ir::Chunk& chunk);

}  // namespace spotweld::runtime
