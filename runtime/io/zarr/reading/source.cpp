#include "runtime/io/zarr/reading/source.h"

#include <algorithm>
#include <utility>

#include "runtime/io/zarr/reading/tasks.h"

namespace spotweld::io::zarr {
namespace {

class ArraySource : public ir::Source {
 public:
  explicit ArraySource(std::shared_ptr<Reader> reader) : reader_(std::move(reader)) {}

  [[nodiscard]] ScalarKind kind() const final { return reader_->field().kind; }
  [[nodiscard]] std::int64_t length() const final { return grid().whole().volume(); }

  [[nodiscard]] Reader& reader() const { return *reader_; }

 protected:
  [[nodiscard]] const Grid& grid() const { return reader_->grid(); }

  std::shared_ptr<Reader> reader_;
  Extents row_lengths_ = strides_of(grid().region().counts, 1);
};

// Piece after piece, with both the pieces and the points of each in C order.
class ChunkOrder final : public ArraySource {
 public:
  using ArraySource::ArraySource;

  [[nodiscard]] std::int64_t block_end(std::int64_t position) const override {
    const Box box = grid().box_of(piece_holding(position));
    return start_of(box) + box.volume();
  }

  void read(std::int64_t first, std::int64_t count, std::byte* to, const ir::RunTasks& run) const override {
    if (count == 0) return;
    const Box pieces = grid().pieces_in(grid().whole());
    const std::int64_t first_piece = pieces.number_of(piece_holding(first));
    const std::int64_t last_piece = pieces.number_of(piece_holding(first + count - 1));
    for (const Box& some : pieces.split(first_piece, last_piece + 1 - first_piece))
      reader_->files().expect(some);
    for_each_number(run, last_piece + 1 - first_piece, [&](std::int64_t number) {
      const Box box = grid().box_of(pieces.point_at(first_piece + number));
      const std::int64_t start = start_of(box);
      const std::int64_t begin = std::max(first, start);
      const std::int64_t end = std::min(first + count, start + box.volume());
      reader_->read(box, begin - start, end - begin, to + (begin - first) * size_of(kind()), ir::in_turn);
    });
  }

  void add_moves(std::int64_t first, std::int64_t count, std::vector<ir::Move>& moves) const override {
    for (const std::int64_t end = first + count; first < end;) {
      const Box box = grid().box_of(piece_holding(first));
      const std::int64_t start = start_of(box);
      const std::int64_t last = std::min(end, start + box.volume());
      for_each_run(box, grid().whole(), first - start, last - start,
                   [&](std::int64_t own, std::int64_t other, std::int64_t length) {
                     moves.push_back({start + own, other, length});
                   });
      first = last;
    }
  }

 private:
  // Along each axis, the pieces before this one are as thick as it is along the axes before, and together
  // span the axes after.
  [[nodiscard]] std::int64_t start_of(const Box& piece) const {
    std::int64_t start = 0;
    std::int64_t thickness = 1;
    for (std::size_t axis = 0; axis < row_lengths_.size(); ++axis) {
      start += piece.begin[axis] * thickness * row_lengths_[axis];
      thickness *= piece.end[axis] - piece.begin[axis];
    }
    return start;
  }

  [[nodiscard]] Extents piece_holding(std::int64_t position) const {
    Extents piece;
    std::int64_t thickness = 1;
    for (std::size_t axis = 0; axis < row_lengths_.size(); ++axis) {
      piece.push_back(grid().piece_at(axis, position / (thickness * row_lengths_[axis])));
      const std::int64_t begin = grid().piece_begin(axis, piece.back());
      position -= begin * thickness * row_lengths_[axis];
      thickness *= grid().piece_begin(axis, piece.back() + 1) - begin;
    }
    return piece;
  }
};

class COrder final : public ArraySource {
 public:
  using ArraySource::ArraySource;

  [[nodiscard]] std::int64_t block_end(std::int64_t position) const override {
    return slabs_.around(position).second;
  }

  void read(std::int64_t first, std::int64_t count, std::byte* to, const ir::RunTasks& run) const override {
    reader_->read(grid().whole(), first, count, to, run);
  }

  // The orders differ if a piece that is more than one row thick has a neighbour along a later axis.
  [[nodiscard]] std::shared_ptr<const Source> reordered() const override {
    const Extents pieces = grid().pieces_in(grid().whole()).end;
    bool is_thick = false;
    for (std::size_t axis = 0; axis < pieces.size(); ++axis) {
      if (is_thick && pieces[axis] > 1) return std::make_shared<const ChunkOrder>(reader_);
      is_thick |= pieces[axis] < grid().region().counts[axis];
    }
    return nullptr;
  }

  // A move is what is left of a row of one piece.
  void add_moves(std::int64_t first, std::int64_t count, std::vector<ir::Move>& moves) const override {
    for (const std::int64_t end = first + count; first < end; first += moves.back().count) {
      std::int64_t start = 0;
      std::int64_t within = 0;
      std::int64_t thickness = 1;
      std::int64_t left = 1;
      for (std::size_t axis = 0; axis < row_lengths_.size(); ++axis) {
        const std::int64_t point = first / row_lengths_[axis] % grid().region().counts[axis];
        const std::int64_t piece = grid().piece_at(axis, point);
        const std::int64_t begin = grid().piece_begin(axis, piece);
        const std::int64_t extent = grid().piece_begin(axis, piece + 1) - begin;
        start += begin * thickness * row_lengths_[axis];
        within = within * extent + point - begin;
        thickness *= extent;
        left = begin + extent - point;
      }
      moves.push_back({first, start + within, std::min(left, end - first)});
    }
  }

  [[nodiscard]] std::vector<std::int64_t> tiling() const override {
    const auto& [starts, steps, counts] = grid().region();
    std::vector<std::int64_t> tiling;
    for (std::size_t axis = 0; axis < counts.size(); ++axis) {
      const std::int64_t tile = grid().tile()[axis];
      if (counts[axis] > 1)
        tiling.insert(tiling.end(), {counts[axis], steps[axis], tile, starts[axis] % tile});
    }
    return tiling;
  }

 private:
  Slabs slabs_{grid()};
};

}  // namespace

std::shared_ptr<const ir::Source> source_of(std::shared_ptr<Reader> reader) {
  return std::make_shared<const COrder>(std::move(reader));
}

int requests_at_once(const ir::Source& source) {
  const auto* array = dynamic_cast<const COrder*>(&source);
  return array == nullptr ? 0 : array->reader().array().store->requests_at_once();
}

void expect_read(const ir::Source& source, std::int64_t first, std::int64_t count) {
  if (requests_at_once(source) == 0) return;
  Reader& reader = static_cast<const COrder&>(source).reader();
  reader.files().stop_guessing();
  for (const Box& box : reader.grid().whole().split(first, count))
    reader.files().expect(reader.grid().pieces_in(box));
}

}  // namespace spotweld::io::zarr
