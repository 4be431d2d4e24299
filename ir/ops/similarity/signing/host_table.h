#pragma once

// The tables of generators, which outlast any context and so count toward no context's memory.

#include <span>

#include "ir/data/value.h"

namespace spotweld::ir::ops {

/// Uninitialised, packed room for `rows * columns` scalars. Throws `out_of_memory`.
Chunk allocate_table(ScalarKind kind, std::int64_t rows, std::int64_t columns = 1);

/// The scalars of a table that nothing reads yet.
template <class T>
std::span<T> cells_of(const Chunk& table) {
  return {reinterpret_cast<T*>(const_cast<std::byte*>(table.column.data)),
          static_cast<std::size_t>(table.length)};
}

}  // namespace spotweld::ir::ops
