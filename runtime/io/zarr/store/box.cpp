#include "runtime/io/zarr/store/box.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <span>

namespace spotweld::io::zarr {
namespace {

struct Loop {
  std::int64_t count;
  std::int64_t from_stride;
  std::int64_t to_stride;
};

template <std::int64_t kWidth>
void copy_row(Loop row, const std::byte* from, std::byte* to) {
  const std::int64_t size = row.count * kWidth;
  if (row.to_stride == kWidth && row.from_stride == kWidth) {
    std::memcpy(to, from, size);
  } else if (row.to_stride == kWidth && row.from_stride == 0) {
    std::memcpy(to, from, kWidth);
    for (std::int64_t done = kWidth; done < size; done *= 2)
      std::memcpy(to + done, to, std::min(done, size - done));
  } else {
    for (std::int64_t i = 0; i < row.count; ++i)
      std::memcpy(to + i * row.to_stride, from + i * row.from_stride, kWidth);
  }
}

template <std::int64_t kWidth>
void copy_loops(std::span<const Loop> loops, const std::byte* from, std::byte* to) {
  const Loop outer = loops.front();
  if (loops.size() == 1) return copy_row<kWidth>(outer, from, to);
  for (std::int64_t i = 0; i < outer.count; ++i)
    copy_loops<kWidth>(loops.subspan(1), from + i * outer.from_stride, to + i * outer.to_stride);
}

}  // namespace

std::int64_t volume_of(const Extents& shape) { return Box::of(shape).volume(); }

Extents strides_of(const Extents& shape, const std::vector<std::size_t>& order, std::int64_t item_size) {
  Extents strides(shape.size());
  for (std::size_t i = order.size(); i-- > 0;) {
    strides[order[i]] = item_size;
    item_size *= shape[order[i]];
  }
  return strides;
}

Extents strides_of(const Extents& shape, std::int64_t item_size) {
  return strides_of(shape, c_order(shape.size()), item_size);
}

std::vector<std::size_t> c_order(std::size_t rank) {
  std::vector<std::size_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Extents Box::shape() const {
  Extents shape = end;
  for (std::size_t axis = 0; axis < end.size(); ++axis) shape[axis] -= begin[axis];
  return shape;
}

// Beside an extent of 0, the others may have any product.
std::int64_t Box::volume() const {
  std::uint64_t volume = 1;
  for (std::size_t axis = 0; axis < end.size(); ++axis) volume *= end[axis] - begin[axis];
  return static_cast<std::int64_t>(volume);
}

bool Box::contains(const Extents& point) const {
  for (std::size_t axis = 0; axis < end.size(); ++axis) {
    if (point[axis] < begin[axis] || point[axis] >= end[axis]) return false;
  }
  return true;
}

Extents Box::point_at(std::int64_t number) const {
  Extents point = begin;
  for (std::size_t axis = end.size(); axis-- > 0;) {
    point[axis] += number % (end[axis] - begin[axis]);
    number /= end[axis] - begin[axis];
  }
  return point;
}

std::int64_t Box::number_of(const Extents& point) const {
  std::int64_t number = 0;
  for (std::size_t axis = 0; axis < end.size(); ++axis)
    number = number * (end[axis] - begin[axis]) + (point[axis] - begin[axis]);
  return number;
}

Box Box::overlap(const Box& other) const {
  Box both = other;
  for (std::size_t axis = 0; axis < end.size(); ++axis) {
    both.begin[axis] = std::max(begin[axis], other.begin[axis]);
    both.end[axis] = std::min(end[axis], other.end[axis]);
  }
  return both;
}

std::vector<Box> Box::split(std::int64_t first, std::int64_t count) const {
  std::vector<Box> boxes;
  while (count > 0) {
    Box box{point_at(first), point_at(first)};
    for (std::int64_t& bound : box.end) ++bound;
    // Grows it along each axis in turn from the last, for as long as it spans them whole.
    std::int64_t size = 1;
    for (std::size_t axis = end.size(); axis-- > 0;) {
      const std::int64_t rows = std::min(end[axis] - box.begin[axis], count / size);
      box.end[axis] = box.begin[axis] + rows;
      size *= rows;
      if (rows < end[axis] - begin[axis]) break;
    }
    boxes.push_back(std::move(box));
    first += size;
    count -= size;
  }
  return boxes;
}

void copy_box(const Extents& shape, std::int64_t width, const Strided<const std::byte>& from,
              const Strided<std::byte>& to) {
  std::vector<Loop> loops = {{1, 0, 0}};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    const Loop inner{shape[axis], from.strides[axis], to.strides[axis]};
    const Loop outer = loops.back();
    const bool continues = outer.from_stride == inner.count * inner.from_stride &&
                           outer.to_stride == inner.count * inner.to_stride;
    if (continues || outer.count == 1) {
      loops.back() = {outer.count * inner.count, inner.from_stride, inner.to_stride};
    } else {
      loops.push_back(inner);
    }
  }
  if (width == 1) return copy_loops<1>(loops, from.data, to.data);
  if (width == 2) return copy_loops<2>(loops, from.data, to.data);
  if (width == 4) return copy_loops<4>(loops, from.data, to.data);
  copy_loops<8>(loops, from.data, to.data);
}

void for_each_run(const Box& box, const Box& frame, std::int64_t first, std::int64_t end,
                  const std::function<void(std::int64_t, std::int64_t, std::int64_t)>& visit) {
  std::size_t outer = box.end.size();
  std::int64_t length = 1;
  for (bool is_whole = true; is_whole && outer > 0;) {
    --outer;
    length *= box.end[outer] - box.begin[outer];
    is_whole = box.end[outer] - box.begin[outer] == frame.end[outer] - frame.begin[outer];
  }
  std::int64_t skipped = first % length;
  for (Extents point = box.point_at(first - skipped); first < end; skipped = 0) {
    const std::int64_t count = std::min(length - skipped, end - first);
    visit(first, frame.number_of(point) + skipped, count);
    first += count;
    for (std::size_t axis = outer; axis-- > 0;) {
      if (++point[axis] < box.end[axis]) break;
      point[axis] = box.begin[axis];
    }
  }
}

bool is_packed(const Extents& shape, const Extents& strides, std::int64_t width) {
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] > 1 && strides[axis] != width) return false;
    width *= shape[axis];
  }
  return true;
}

}  // namespace spotweld::io::zarr
