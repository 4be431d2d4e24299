#include "runtime/sources/window.h"

#include <algorithm>
#include <cstring>

namespace spotweld::runtime {

ir::Column Window::over(const ir::Column& column, Wanted elements, const Memory& memory,
                        const ir::RunTasks& run) {
  const std::int64_t start = position_in_source(column);
  if (elements.first < elements.end)
    slide(*column.source, {start + elements.first, start + elements.end, start + elements.limit}, memory,
          run);
  ir::Column held = {column.kind, buffer_.get(), column.stride};
  held.move_to(held.address(start - first_));
  return held;
}

// What it holds of the wanted positions moves to its front, and the rest is read.
void Window::slide(const ir::Source& source, Wanted positions, const Memory& memory,
                   const ir::RunTasks& run) {
  const bool overlaps = source_ == &source && first_ <= positions.first && positions.first < end_;
  if (overlaps && positions.end <= end_) return;
  const std::int64_t size = size_of(source.kind());
  const std::int64_t kept = overlaps ? end_ - positions.first : 0;
  const std::int64_t count = std::min(source.block_end(positions.end - 1), positions.limit) - positions.first;
  const Bytes old = overlaps ? buffer_ : nullptr;
  source_ = nullptr;
  if (element_count(count, size) > capacity_) {
    // There is room for the tail that the next morsel may keep.
    const std::int64_t room =
        std::min(count + std::max(tail_, kLeastMorsel), positions.limit - positions.first);
    buffer_.reset();
    capacity_ = 0;
    buffer_ = memory.allocate(room, size);
    capacity_ = room * size;
  }
  if (overlaps) std::memmove(buffer_.get(), old.get() + (positions.first - first_) * size, kept * size);
  first_ = positions.first;
  end_ = positions.first + count;
  source.read(first_ + kept, count - kept, buffer_.get() + kept * size, run);
  source_ = &source;
}

}  // namespace spotweld::runtime
