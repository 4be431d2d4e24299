#include "runtime/sources/sliding.h"

#include <algorithm>
#include <utility>

#include "ir/interpreter/watch.h"

namespace spotweld::runtime {
namespace {

std::int64_t window_length(const SlidingReads::Read& read) {
  return read.widest + block_length(*read.scalars.column.source);
}

}  // namespace

SlidingReads::SlidingReads(const compiler::LoopStep& step, const ir::Environment& values,
                           compiler::Positions rows, std::int64_t morsel, const Memory& memory)
    : step_(step), rows_(rows), morsel_rows_(rows.size()) {
  for (std::size_t i = 0; i < step.captures.values.size() && rows.size() > 0; ++i) {
    if (!step.captures.variables[i].type().is_vector()) continue;
    const std::vector<ir::Chunk>& chunks = values.at(step.captures.values[i]).vector().chunks();
    if (chunks.size() > 1 || chunks[0].column.source == nullptr) continue;
    if (!reach_) {
      std::vector<ir::Value> captured;
      for (const ir::Expr& variable : step.captures.values) captured.push_back(values.at(variable));
      reach_.emplace(step.loop, step.captures.variables, captured);
    }
    Read read{i, chunks[0]};
    if (const std::optional<std::int64_t> count = measure(read, morsel, memory)) {
      reads_.push_back(std::move(read));
      morsel_rows_ = std::min(morsel_rows_, *count);
    }
  }
}

std::optional<std::int64_t> SlidingReads::measure(Read& read, std::int64_t morsel,
                                                  const Memory& memory) const {
  const std::int64_t most =
      std::min(read.scalars.length / 2, memory.limit() / 3 / read.scalars.column.stride);
  // A morsel moves on by a good part of what one row reaches, or else keeping the rest would cost the most.
  const std::int64_t one = reach(read, {0, 1}).size();
  const std::int64_t advance = std::max(one / 2, std::min(morsel, most / 8)) + 1;
  std::int64_t count = 1;
  while (count < rows_.size() && reach(read, {0, std::min(2 * count, rows_.size())}).size() <= one + advance)
    count *= 2;
  // The first rows may lie further apart than the rest.
  const std::int64_t most_morsels = 8 * (read.scalars.length / advance + 1);
  count = std::min(std::max(count, rows_.size() / most_morsels), rows_.size());
  for (std::int64_t row = 0, front = 0; row < rows_.size(); row += count) {
    // A task's morsels may start at any row.
    const compiler::Positions reached = reach(read, {row, std::min(row + 2 * count, rows_.size())});
    if (reached.size() == 0) continue;
    read.widest = std::max(read.widest, reached.size());
    if (window_length(read) > most || reached.first < front - read.widest) return std::nullopt;
    front = std::max(front, reached.first);
    ir::poll();
  }
  return count;
}

compiler::Positions SlidingReads::reach(const Read& read, compiler::Positions rows) const {
  if (rows.size() == 0 || !reach_) return {};
  return reach_->of(step_.captures.variables[read.capture],
                    {rows_.first + rows.first, rows_.first + rows.end});
}

std::int64_t SlidingReads::next_cut(std::int64_t row) const {
  const Read& read = reads_[0];
  const compiler::Positions before = reach(read, {std::max<std::int64_t>(row - 1, 0), row});
  if (before.size() == 0) return row;
  const std::int64_t start = position_in_source(read.scalars.column);
  const std::int64_t end = read.scalars.column.source->block_end(start + before.end - 1) - start;
  std::int64_t high = rows_.size();
  for (std::int64_t step = 1; row < high; step = std::min(2 * step, high)) {
    const std::int64_t middle = row + std::min(step - 1, (high - row) / 2);
    reach(read, {middle, middle + 1}).first < end ? row = middle + 1 : high = middle;
  }
  return row;
}

std::int64_t SlidingReads::bytes() const {
  std::int64_t bytes = 0;
  for (const Read& read : reads_) bytes += (window_length(read) + read.widest) * read.scalars.column.stride;
  return bytes;
}

}  // namespace spotweld::runtime
