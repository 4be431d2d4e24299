#include "ir/data/source.h"

#include <algorithm>

#include "ir/core/error.h"

namespace spotweld::ir {

void in_turn(std::size_t count, const std::function<void(std::size_t)>& task) {
  for (std::size_t i = 0; i < count; ++i) task(i);
}

void Source::add_moves(std::int64_t /*first*/, std::int64_t /*count*/, std::vector<Move>& /*moves*/) const {
  internal_error("a source with one order was asked for another");
}

Vector vector_of(std::shared_ptr<const Source> source) {
  const Source& held = *source;
  if (held.length() == 0) return Vector(Chunk::empty(held.kind()));
  return Vector(Chunk::of(
      {.kind = held.kind(), .stride = size_of(held.kind()), .owner = std::move(source), .source = &held},
      held.length()));
}

std::int64_t block_length(const Source& source) {
  const std::int64_t first = source.length() == 0 ? 0 : source.block_end(0);
  return first == source.length() ? first : std::max(first, source.block_end(first) - first);
}

std::int64_t position_in_source(const Column& column) {
  return static_cast<std::int64_t>(column.address()) / column.stride;
}

bool has_source(const Chunk& chunk) {
  return chunk.column.source != nullptr ||
         std::ranges::any_of(chunk.children, [](const Chunk& child) { return has_source(child); });
}

bool has_source(const Vector& vector) {
  return std::ranges::any_of(vector.chunks(), [](const Chunk& chunk) { return has_source(chunk); });
}

}  // namespace spotweld::ir
