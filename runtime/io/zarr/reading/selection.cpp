#include "runtime/io/zarr/reading/selection.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "runtime/io/files/array_builder.h"
#include "runtime/system/file_error.h"

namespace spotweld::io::zarr {
namespace {

std::int64_t divide_up(std::int64_t number, std::int64_t divisor) { return (number + divisor - 1) / divisor; }

std::int64_t from_start(std::int64_t index, std::int64_t extent) {
  return index < 0 ? index + extent : index;
}

// The indices of a region along one axis, of which there is at least one.
struct Progression {
  std::int64_t first;
  std::int64_t last;
  std::int64_t step;

  static Progression of(const Region& region, std::size_t axis) {
    return {region.starts[axis], region.index(axis, region.counts[axis] - 1), region.steps[axis]};
  }

  [[nodiscard]] bool has_index_in(std::int64_t low, std::int64_t high) const {
    const std::int64_t next = low <= first ? first : first + divide_up(low - first, step) * step;
    return next <= std::min(high, last);
  }
};

}  // namespace

bool Region::is_empty() const { return std::ranges::count(counts, 0) > 0; }

bool Region::is_sound() const {
  for (std::size_t axis = 0; axis < starts.size(); ++axis) {
    const std::int64_t room = kLargestExtent - std::clamp<std::int64_t>(starts[axis], 0, kLargestExtent);
    if (starts[axis] < 0 || starts[axis] > kLargestExtent || steps[axis] < 1 ||
        steps[axis] > kLargestExtent || counts[axis] < 0 || counts[axis] - 1 > room / steps[axis])
      return false;
  }
  return true;
}

Region Region::part(const Box& box) const {
  Region part{starts, steps, box.shape()};
  for (std::size_t axis = 0; axis < starts.size(); ++axis) {
    part.starts[axis] = index(axis, box.begin[axis]);
    if (part.counts[axis] <= 1) part.steps[axis] = 1;
  }
  return part;
}

Region Region::everything(std::size_t rank) {
  return {Extents(rank, 0), Extents(rank, 1), Extents(rank, kLargestExtent)};
}

bool overlap(const Region& one, const Region& other) {
  if (one.is_empty() || other.is_empty()) return false;
  for (std::size_t axis = 0; axis < one.starts.size(); ++axis) {
    const Progression a = Progression::of(one, axis);
    const Progression b = Progression::of(other, axis);
    if (!a.has_index_in(b.first, b.last) || !b.has_index_in(a.first, a.last) ||
        (a.first - b.first) % std::gcd(a.step, b.step) != 0)
      return false;
  }
  return true;
}

bool covers(const Region& region, const Extents& tile, const Extents& place) {
  if (region.is_empty()) return false;
  for (std::size_t axis = 0; axis < tile.size(); ++axis) {
    const Progression indices = Progression::of(region, axis);
    if (place[axis] > indices.last / tile[axis]) return false;
    const std::int64_t low = place[axis] * tile[axis];
    if (!indices.has_index_in(low, low + tile[axis] - 1)) return false;
  }
  return true;
}

Region resolve(const std::string& array, const std::vector<Subscript>& subscripts, const Extents& shape) {
  static constexpr Subscript kWholeAxis;
  if (subscripts.size() > shape.size()) {
    fail(array,
         fmt::format("the selection has {} axes, but the array has {}", subscripts.size(), shape.size()),
         ErrorCode::out_of_range);
  }
  Region region;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Subscript& subscript = axis < subscripts.size() ? subscripts[axis] : kWholeAxis;
    const std::int64_t extent = shape[axis];
    if (subscript.step < 1)
      fail(array, fmt::format("the step on axis {} is {}, but must be positive", axis, subscript.step));
    const std::int64_t wanted = from_start(subscript.start.value_or(0), extent);
    if (subscript.is_index && (wanted < 0 || wanted >= extent)) {
      fail(array, fmt::format("index {} is outside axis {}, of extent {}", *subscript.start, axis, extent),
           ErrorCode::out_of_range);
    }
    const std::int64_t start = std::clamp<std::int64_t>(wanted, 0, extent);
    const std::int64_t stop = std::clamp(from_start(subscript.stop.value_or(extent), extent), start, extent);
    const std::int64_t count =
        subscript.is_index ? 1 : divide_up(stop - start, std::min(subscript.step, kLargestExtent));
    region.starts.push_back(start);
    region.steps.push_back(count > 1 ? subscript.step : 1);
    region.counts.push_back(count);
  }
  if (!region.is_empty() && !byte_count(region.counts, sizeof(std::int64_t))) {
    fail(array,
         fmt::format("a selection of shape ({}) has too many elements", fmt::join(region.counts, ", ")),
         ErrorCode::overflow);
  }
  return region;
}

Grid::Grid(Region region, Extents tile)
    : region_(std::move(region)), tile_(std::move(tile)), whole_(Box::of(region_.counts)) {}

// A step that is as long as a tile gives each point a piece of its own. A shorter one skips no tile.
std::int64_t Grid::piece_at(std::size_t axis, std::int64_t point) const {
  if (region_.steps[axis] >= tile_[axis]) return point;
  return region_.index(axis, point) / tile_[axis] - region_.starts[axis] / tile_[axis];
}

std::int64_t Grid::piece_begin(std::size_t axis, std::int64_t piece) const {
  if (region_.steps[axis] >= tile_[axis] || piece == 0) return piece;
  const std::int64_t distance = piece * tile_[axis] - region_.starts[axis] % tile_[axis];
  return std::min(region_.counts[axis], divide_up(distance, region_.steps[axis]));
}

std::int64_t Grid::longest_piece(std::size_t axis) const {
  return std::min(region_.counts[axis], divide_up(tile_[axis], region_.steps[axis]));
}

Box Grid::pieces_in(const Box& box) const {
  Box pieces = box;
  for (std::size_t axis = 0; axis < tile_.size(); ++axis) {
    pieces.begin[axis] = piece_at(axis, box.begin[axis]);
    pieces.end[axis] = piece_at(axis, box.end[axis] - 1) + 1;
  }
  return pieces;
}

Box Grid::box_of(const Extents& piece) const {
  Box box{piece, piece};
  for (std::size_t axis = 0; axis < tile_.size(); ++axis) {
    box.begin[axis] = piece_begin(axis, piece[axis]);
    box.end[axis] = piece_begin(axis, piece[axis] + 1);
  }
  return box;
}

Extents Grid::tile_of(const Extents& piece) const {
  Extents place = piece;
  for (std::size_t axis = 0; axis < tile_.size(); ++axis)
    place[axis] = region_.index(axis, piece_begin(axis, piece[axis])) / tile_[axis];
  return place;
}

bool Grid::is_total(const Extents& piece, const Extents& shape) const {
  const Extents taken = box_of(piece).shape();
  const Extents place = tile_of(piece);
  for (std::size_t axis = 0; axis < tile_.size(); ++axis) {
    if (taken[axis] < std::min(tile_[axis], shape[axis] - place[axis] * tile_[axis])) return false;
  }
  return true;
}

Slabs::Slabs(const Grid& grid) : grid_(grid) {
  const Extents row_lengths = strides_of(grid.region().counts, 1);
  if (row_lengths.empty()) return;
  while (axis_ + 1 < row_lengths.size() && grid.longest_piece(axis_) == 1) ++axis_;
  row_length_ = row_lengths[axis_];
}

std::pair<std::int64_t, std::int64_t> Slabs::around(std::int64_t position) const {
  if (grid_.tile().empty()) return {0, 1};
  const std::int64_t row = position / row_length_;
  const std::int64_t point = row % grid_.region().counts[axis_];
  const std::int64_t piece = grid_.piece_at(axis_, point);
  const std::int64_t begin = grid_.piece_begin(axis_, piece);
  const std::int64_t end = grid_.piece_begin(axis_, piece + 1);
  return {(row - point + begin) * row_length_, (row - point + end) * row_length_};
}

}  // namespace spotweld::io::zarr
