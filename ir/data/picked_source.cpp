#include "ir/data/picked_source.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

namespace spotweld::ir {
namespace {

// Unless the ranges ascend, each block may have to open every block of the column, so they are long.
constexpr std::int64_t kBlockLength = std::int64_t{1} << 23;

std::span<const std::int64_t> numbers_of(const Chunk& chunk) {
  return {reinterpret_cast<const std::int64_t*>(chunk.column.data), static_cast<std::size_t>(chunk.length)};
}

class PickedSource : public Source {
 public:
  PickedSource(Column column, Chunk starts, Chunk offsets)
      : column_(std::move(column)),
        starts_(std::move(starts)),
        offsets_(std::move(offsets)),
        other_(column_.source->reordered()) {
    const std::span firsts = numbers_of(starts_);
    const std::span places = numbers_of(offsets_);
    for (std::size_t i = 1; ascends_ && i < firsts.size(); ++i)
      ascends_ = firsts[i] >= firsts[i - 1] + places[i] - places[i - 1];
  }

  [[nodiscard]] ScalarKind kind() const override { return column_.kind; }
  [[nodiscard]] std::int64_t length() const override { return numbers_of(offsets_).back(); }
  [[nodiscard]] std::int64_t block_end(std::int64_t position) const override {
    if (!ascends_) return std::min((position / kBlockLength + 1) * kBlockLength, length());
    // All that is picked from one block of the column.
    const std::span starts = numbers_of(starts_);
    const std::span offsets = numbers_of(offsets_);
    const std::int64_t base = position_in_source(column_);
    const std::size_t range = range_at(position);
    const std::int64_t end =
        column_.source->block_end(base + starts[range] + position - offsets[range]) - base;
    const std::size_t last = std::ranges::lower_bound(starts, end) - starts.begin() - 1;
    return std::min(offsets[last] + end - starts[last], offsets[last + 1]);
  }

  void read(std::int64_t first, std::int64_t count, std::byte* to, const RunTasks& run) const override {
    const std::vector<Move> copies = copies_for(first, first + count);
    std::vector<std::span<const Move>> blocks;
    for (auto next = copies.begin(); next != copies.end(); next += std::ssize(blocks.back())) {
      const std::int64_t end = stored().block_end(next->from);
      blocks.emplace_back(next, std::ranges::lower_bound(next, copies.end(), end, {}, &Move::from));
    }
    run(blocks.size(), [&](std::size_t block) { copy(blocks[block], to); });
  }

 private:
  /// The column's source, in the order that has the shortest blocks.
  [[nodiscard]] const Source& stored() const { return other_ != nullptr ? *other_ : *column_.source; }

  [[nodiscard]] std::size_t range_at(std::int64_t position) const {
    const std::span offsets = numbers_of(offsets_);
    return std::ranges::upper_bound(offsets, position) - offsets.begin() - 1;
  }

  // Each is from within one block of what is stored, and they come in its order.
  [[nodiscard]] std::vector<Move> copies_for(std::int64_t first, std::int64_t end) const {
    const std::span offsets = numbers_of(offsets_);
    std::vector<Move> copies;
    std::vector<Move> moves;
    for (std::int64_t next = first; next < end;) {
      const std::size_t range = range_at(next);
      const std::int64_t from =
          position_in_source(column_) + numbers_of(starts_)[range] + next - offsets[range];
      const std::int64_t count =
          std::min(std::min(offsets[range + 1], end) - next, column_.source->block_end(from) - from);
      moves.clear();
      other_ != nullptr ? column_.source->add_moves(from, count, moves)
                        : moves.push_back({from, from, count});
      for (const Move& move : moves) copies.push_back({move.to, next - first + move.from - from, move.count});
      next += count;
    }
    std::ranges::sort(copies, {}, &Move::from);
    return copies;
  }

  void copy(std::span<const Move> copies, std::byte* to) const {
    const std::int64_t size = size_of(kind());
    const std::int64_t first = copies[0].from;
    if (copies.size() == 1) return stored().read(first, copies[0].count, to + copies[0].to * size, in_turn);
    std::int64_t end = first;
    for (const Move& one : copies) end = std::max(end, one.from + one.count);
    std::vector<std::byte> block((end - first) * size);
    stored().read(first, end - first, block.data(), in_turn);
    for (const Move& one : copies)
      std::memcpy(to + one.to * size, block.data() + (one.from - first) * size, one.count * size);
  }

  Column column_;
  Chunk starts_;
  Chunk offsets_;
  std::shared_ptr<const Source> other_;
  bool ascends_ = true;
};

}  // namespace

Vector pick_ranges(const Column& column, const Chunk& starts, const Chunk& offsets) {
  return vector_of(std::make_shared<const PickedSource>(column, starts, offsets));
}

}  // namespace spotweld::ir
