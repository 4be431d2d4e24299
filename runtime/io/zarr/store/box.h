#pragma once

// Boxes in any number of dimensions, none included, and copying them between layouts.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace spotweld::io::zarr {

/// One number for each axis: a shape, a point or strides.
using Extents = std::vector<std::int64_t>;

/// So that a few can be added without overflow.
inline constexpr std::int64_t kLargestExtent = std::int64_t{1} << 60;

std::int64_t volume_of(const Extents& shape);
/// The strides of packed items, whose axes run from the slowest to the fastest in `order`.
Extents strides_of(const Extents& shape, const std::vector<std::size_t>& order, std::int64_t item_size);
/// The same in C order.
Extents strides_of(const Extents& shape, std::int64_t item_size);
std::vector<std::size_t> c_order(std::size_t rank);

/// The points from `begin` up to `end`, numbered in C order.
struct Box {
  Extents begin;
  Extents end;

  static Box of(const Extents& shape) { return {Extents(shape.size()), shape}; }

  [[nodiscard]] Extents shape() const;
  [[nodiscard]] std::int64_t volume() const;
  [[nodiscard]] bool contains(const Extents& point) const;
  [[nodiscard]] Extents point_at(std::int64_t number) const;
  [[nodiscard]] std::int64_t number_of(const Extents& point) const;
  /// The boxes must overlap.
  [[nodiscard]] Box overlap(const Box& other) const;
  /// A few boxes that together are the `count` points from number `first` on, in order.
  [[nodiscard]] std::vector<Box> split(std::int64_t first, std::int64_t count) const;
};

/// Visits the points of `box` from number `first` up to `end`, in runs that are neighbours in `frame` too. It
/// gives each run's first number in the box and in the frame, and its length.
void for_each_run(const Box& box, const Box& frame, std::int64_t first, std::int64_t end,
                  const std::function<void(std::int64_t, std::int64_t, std::int64_t)>& visit);

/// Items in memory, with strides in bytes.
template <class Byte>
struct Strided {
  Byte* data;
  Extents strides;
};

/// Copies a box of items that are `width` bytes long, which is 1, 2, 4 or 8. A stride of 0 repeats an item.
void copy_box(const Extents& shape, std::int64_t width, const Strided<const std::byte>& from,
              const Strided<std::byte>& to);
/// Whether items with these strides lie packed in C order.
bool is_packed(const Extents& shape, const Extents& strides, std::int64_t width);

}  // namespace spotweld::io::zarr
