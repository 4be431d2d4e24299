#include "runtime/sources/feed.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/sources/cuts.h"

namespace spotweld::runtime {
namespace {

using namespace ir;

// Short blocks are read several at once: enough to repay a call of the kernel, and few enough for the cache.
constexpr std::int64_t kLeastMorsel = 16384;

std::int64_t end_of_morsel(const Chunk& chunk, std::int64_t first, std::int64_t limit) {
  if (first == limit || !has_source(chunk)) return limit;
  if (chunk.form == Form::scalars) {
    const std::int64_t start = position_in_source(chunk.column);
    const std::int64_t last = std::min(first + kLeastMorsel, limit) - 1;
    return std::min(chunk.column.source->block_end(start + last) - start, limit);
  }
  if (chunk.form == Form::vectors) {
    const std::int64_t elements = end_of_morsel(chunk.children[0], chunk.offset(first), chunk.offset(limit));
    return std::max(first_row_from(chunk, elements + 1, first, limit + 1) - 1, first + 1);
  }
  std::int64_t end = limit;
  for (const Chunk& field : chunk.children) end = std::min(end, end_of_morsel(field, first, limit));
  return end;
}

std::int64_t bytes_of_blocks(const Chunk& chunk) {
  std::int64_t bytes = 0;
  for (const Chunk& child : chunk.children) bytes += bytes_of_blocks(child);
  const Source* source = chunk.column.source;
  if (source == nullptr || source->length() == 0) return bytes;
  return bytes + std::min(source->block_end(0) + 2 * kLeastMorsel, chunk.length) * size_of(source->kind());
}

}  // namespace

std::int64_t Feed::bytes_for(const Vector& input) { return bytes_of_blocks(input.chunks()[0]); }

Feed::Feed(Vector input, std::int64_t end, const Memory& memory, const RunTasks& run)
    : input_(std::move(input)), end_(end), memory_(&memory), run_(&run) {}

std::int64_t Feed::morsel_end(std::int64_t first) const {
  const std::size_t index = input_.chunk_at(first);
  const Chunk& chunk = input_.chunks()[index];
  const std::int64_t start = input_.chunk_start(index);
  return start + end_of_morsel(chunk, first - start, std::min(end_ - start, chunk.length));
}

Chunk Feed::read(std::int64_t first, std::int64_t end) {
  const std::size_t index = input_.chunk_at(first);
  const Chunk& chunk = input_.chunks()[index];
  const std::int64_t row = first - input_.chunk_start(index);
  Chunk morsel = chunk.slice(row, end - first);
  std::size_t next_window = 0;
  fill(morsel, {0, end - first, std::min(end_ - first, chunk.length - row)}, next_window);
  return morsel;
}

void Feed::fill(Chunk& chunk, Wanted rows, std::size_t& next_window) {
  if (!has_source(chunk)) return;
  if (chunk.form == Form::vectors)
    rows = {chunk.offset(rows.first), chunk.offset(rows.end), chunk.offset(rows.limit)};
  for (Chunk& child : chunk.children) fill(child, rows, next_window);
  if (chunk.form != Form::scalars) return;

  if (next_window == windows_.size()) windows_.emplace_back();
  Window& window = windows_[next_window++];
  Column& column = chunk.column;
  const std::int64_t start = position_in_source(column);
  if (rows.first < rows.end)
    slide(window, *column.source, {start + rows.first, start + rows.end, start + rows.limit});
  column = {column.kind, window.buffer.get(), column.stride};
  column.move_to(column.address(start - window.first));
}

// What the window holds of the wanted positions moves to its front, and the rest is read.
void Feed::slide(Window& window, const Source& source, Wanted positions) {
  const bool overlaps =
      window.source == &source && window.first <= positions.first && positions.first < window.end;
  if (overlaps && positions.end <= window.end) return;
  const std::int64_t size = size_of(source.kind());
  const std::int64_t kept = overlaps ? window.end - positions.first : 0;
  const std::int64_t count = std::min(source.block_end(positions.end - 1), positions.limit) - positions.first;
  const Bytes old = overlaps ? window.buffer : nullptr;
  if (element_count(count, size) > window.capacity) {
    // There is room for the tail that the next morsel may keep.
    const std::int64_t room = std::min(count + kLeastMorsel, positions.limit - positions.first);
    window.buffer.reset();
    window.buffer = memory_->allocate(room, size);
    window.capacity = room * size;
  }
  if (overlaps)
    std::memmove(window.buffer.get(), old.get() + (positions.first - window.first) * size, kept * size);
  window.source = &source;
  window.first = positions.first;
  window.end = positions.first + count;
  source.read(window.first + kept, count - kept, window.buffer.get() + kept * size, *run_);
}

}  // namespace spotweld::runtime
