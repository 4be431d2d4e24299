#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/io/zarr/store/box.h"

namespace spotweld::io::zarr {

/// A slice as Python writes it, or if `is_index`, the index `start`.
struct Subscript {
  std::optional<std::int64_t> start;
  std::optional<std::int64_t> stop;
  std::int64_t step = 1;
  bool is_index = false;
};

/// The indices of an array that are selected: along each axis, `counts` of them from `starts`, `steps` apart.
struct Region {
  Extents starts;
  Extents steps;
  Extents counts;

  /// Where the selected point `point` lies in the array along `axis`.
  [[nodiscard]] std::int64_t index(std::size_t axis, std::int64_t point) const {
    return starts[axis] + point * steps[axis];
  }
  [[nodiscard]] bool is_empty() const;
  /// Whether its steps are positive, and its indices are such as an array may have.
  [[nodiscard]] bool is_sound() const;
  /// The indices that a box of its points selects.
  [[nodiscard]] Region part(const Box& box) const;

  /// Every index that an array of `rank` axes may have. They are too many to count.
  static Region everything(std::size_t rank);

  auto operator<=>(const Region&) const = default;
};

/// Whether two regions share an index. Where both have steps above 1, it may err towards true.
bool overlap(const Region& one, const Region& other);
/// Whether `region` takes an index from the tile at `place` in the grid of tiles of shape `tile`.
bool covers(const Region& region, const Extents& tile, const Extents& place);

/// Axes that have no subscript are taken whole. The region's bytes can be counted in an int64. `array` names
/// it in errors.
Region resolve(const std::string& array, const std::vector<Subscript>& subscripts, const Extents& shape);

/// A region, cut by the array's tiles, which are its chunks or its files. What it takes from one tile is a
/// *piece*. Pieces are never empty, and are themselves the points of a box. Other points and boxes here count
/// the selected indices, and not the array's.
class Grid {
 public:
  Grid(Region region, Extents tile);

  [[nodiscard]] const Region& region() const { return region_; }
  [[nodiscard]] const Extents& tile() const { return tile_; }
  /// Every selected point.
  [[nodiscard]] const Box& whole() const { return whole_; }

  /// The pieces that `box` reaches into.
  [[nodiscard]] Box pieces_in(const Box& box) const;
  [[nodiscard]] Box box_of(const Extents& piece) const;
  /// Its tile's place in the array's grid of tiles.
  [[nodiscard]] Extents tile_of(const Extents& piece) const;
  /// Whether it takes every index of its tile that lies inside an array of `shape`.
  [[nodiscard]] bool is_total(const Extents& piece, const Extents& shape) const;

  // The same along one axis.
  [[nodiscard]] std::int64_t piece_at(std::size_t axis, std::int64_t point) const;
  [[nodiscard]] std::int64_t piece_begin(std::size_t axis, std::int64_t piece) const;
  /// No piece has more points.
  [[nodiscard]] std::int64_t longest_piece(std::size_t axis) const;

 private:
  Region region_;
  Extents tile_;
  Box whole_;
};

/// Cuts a grid that is not empty into *slabs*: the shortest runs of points in C order that are whole pieces.
class Slabs {
 public:
  /// The grid must outlive this.
  explicit Slabs(const Grid& grid);

  /// The first point of the slab that holds point number `position`, and the one after its last.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> around(std::int64_t position) const;
  /// No slab has more points.
  [[nodiscard]] std::int64_t longest() const {
    return grid_.tile().empty() ? 1 : grid_.longest_piece(axis_) * row_length_;
  }

 private:
  const Grid& grid_;
  std::size_t axis_ = 0;
  std::int64_t row_length_ = 1;
};

}  // namespace spotweld::io::zarr
