#include "runtime/sources/cuts.h"

#include <algorithm>

namespace spotweld::runtime {
namespace {

using namespace ir;

// Two tasks read a block that lies across their border, so then a task takes several.
constexpr int kBlocksOfRaggedTask = 6;

std::int64_t next_cut(const Chunk& chunk, std::int64_t row) {
  if (row == 0 || row == chunk.length || !has_source(chunk)) return row;
  if (chunk.form == Form::vectors)
    return first_row_from(chunk, next_cut(chunk.children[0], chunk.offset(row)), row, chunk.length);
  if (chunk.form == Form::scalars) {
    const std::int64_t start = position_in_source(chunk.column);
    return std::min(chunk.column.source->block_end(start + row - 1) - start, chunk.length);
  }
  std::int64_t cut = row;
  for (const Chunk& field : chunk.children) cut = std::max(cut, next_cut(field, row));
  return cut;
}

}  // namespace

bool has_source(std::span<const Vector> inputs) {
  return std::ranges::any_of(inputs, [](const Vector& input) { return ir::has_source(input); });
}

std::int64_t next_cut(std::span<const Vector> inputs, std::int64_t row) {
  std::int64_t cut = row;
  for (const Vector& input : inputs) {
    const std::size_t chunk = input.chunk_at(row);
    const std::int64_t start = input.chunk_start(chunk);
    cut = std::max(cut, start + next_cut(input.chunks()[chunk], row - start));
  }
  return cut;
}

std::vector<std::int64_t> at_cuts(std::span<const Vector> inputs, std::span<const std::int64_t> starts) {
  return at_cuts([&](std::int64_t row) { return next_cut(inputs, row); }, starts);
}

std::vector<std::int64_t> at_cuts(const std::function<std::int64_t(std::int64_t)>& next,
                                  std::span<const std::int64_t> starts) {
  std::vector<std::int64_t> cuts = {0};
  for (const std::int64_t start : starts.subspan(1)) {
    if (start <= cuts.back() && cuts.size() > 1) continue;
    std::int64_t cut = next(start);
    for (int blocks = 1; blocks < kBlocksOfRaggedTask; ++blocks) cut = next(cut);
    cuts.push_back(cut);
  }
  return cuts;
}

std::int64_t first_row_from(const Chunk& vectors, std::int64_t offset, std::int64_t low, std::int64_t high) {
  while (low < high) {
    const std::int64_t middle = low + (high - low) / 2;
    vectors.offset(middle) < offset ? low = middle + 1 : high = middle;
  }
  return low;
}

}  // namespace spotweld::runtime
