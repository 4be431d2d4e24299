#include "runtime/sources/feed.h"

#include <algorithm>
#include <utility>

#include "runtime/sources/cuts.h"

namespace spotweld::runtime {
namespace {

using namespace ir;

std::int64_t end_of_morsel(const Chunk& chunk, std::int64_t first, std::int64_t limit) {
  if (first == limit || !has_source(chunk)) return limit;
  if (chunk.form == Form::scalars) {
    const std::int64_t start = position_in_source(chunk.column);
    const std::int64_t last = std::min(first + Window::kLeastMorsel, limit) - 1;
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
  return bytes +
         std::min(block_length(*source) + 2 * Window::kLeastMorsel, chunk.length) * size_of(source->kind());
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

void Feed::fill(Chunk& chunk, Window::Wanted rows, std::size_t& next_window) {
  if (!has_source(chunk)) return;
  if (chunk.form == Form::vectors)
    rows = {chunk.offset(rows.first), chunk.offset(rows.end), chunk.offset(rows.limit)};
  for (Chunk& child : chunk.children) fill(child, rows, next_window);
  if (chunk.form != Form::scalars) return;

  if (next_window == windows_.size()) windows_.emplace_back();
  chunk.column = windows_[next_window++].over(chunk.column, rows, *memory_, *run_);
}

}  // namespace spotweld::runtime
