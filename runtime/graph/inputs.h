#pragma once

// Data that the host holds, as vectors and as the leaves of a graph.

#include <cstdint>
#include <memory>
#include <span>

#include <spotweld/formats.h>

#include "ir/data/leaves.h"

namespace spotweld::runtime {

/// Packed scalars, which are read in place.
ir::Chunk view_of(ScalarKind kind, const void* data, std::int64_t length, std::shared_ptr<const void> owner);
inline ir::Chunk view_of(std::span<const std::int64_t> numbers, std::shared_ptr<const void> owner) {
  return view_of(ScalarKind::i64, numbers.data(), std::ssize(numbers), std::move(owner));
}
/// All the elements of an array. Throws if it has a shape that no array can have, or lacks its data.
ir::Chunk view_of(const DenseArray& array);

/// Elements in C order, with one level of vectors for each extent of `shape`.
ir::Expr nested_input(const ir::Vector& flat, const Type& element, std::span<const std::int64_t> shape);

}  // namespace spotweld::runtime
