#include "ir/source.h"

namespace spotweld::ir {

void in_turn(std::size_t count, const std::function<void(std::size_t)>& task) {
  for (std::size_t i = 0; i < count; ++i) task(i);
}

Vector vector_of(std::shared_ptr<const Source> source) {
  const Source& held = *source;
  if (held.length() == 0) return Vector(Chunk::empty(held.kind()));
  return Vector(Chunk::of(
      {.kind = held.kind(), .stride = size_of(held.kind()), .owner = std::move(source), .source = &held},
      held.length()));
}

std::int64_t position_in_source(const Column& column) {
  return static_cast<std::int64_t>(column.address()) / column.stride;
}

}  // namespace spotweld::ir
