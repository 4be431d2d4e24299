#include "ir/ops/dense/pieces.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ir/core/arrays.h"
#include "ir/ops/basic/indices.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/dense/elementwise.h"
#include "ir/ops/registry.h"
#include "ir/ops/scalar/lifted.h"
#include "ir/ops/sequence/stored_gather.h"

namespace spotweld::ir::dense {
namespace {

using ops::number_input;

// Each part is a branch in the code of every element.
constexpr std::size_t kMostFusedParts = 8;

/// The indices on one axis that a selection takes, if it goes forward.
struct Interval {
  Interval(const Selection& taken, std::int64_t extent)
      : is_whole(taken.count == extent && extent != 0),
        start(taken.start == 0 ? std::nullopt : std::optional(number_input(taken.start))) {
    const std::int64_t last = taken.start + (taken.count - 1) * taken.step;
    if (last + taken.step < extent) end = number_input(last + 1);
    if (taken.step > 1) step = integer(taken.step);
  }

  [[nodiscard]] Expr holds(const Expr& index) const {
    Expr is_inside = literal(true);
    if (start) is_inside = is_inside & (index >= *start);
    if (end) is_inside = is_inside & (index < *end);
    return step ? is_inside & (offset(index) % *step == 0) : is_inside;
  }
  [[nodiscard]] Expr rank_of(const Expr& index) const { return step ? offset(index) / *step : offset(index); }
  [[nodiscard]] Expr offset(const Expr& index) const { return start ? index - *start : index; }

  bool is_whole;
  std::optional<Expr> start;
  std::optional<Expr> end;
  std::optional<Expr> step;
};

// With no axes of one element before those of `shape`, as NumPy's assignment allows.
Tensor without_leading_units(const Tensor& values, std::size_t rank) {
  Shape shape = values.shape();
  while (shape.size() > rank && shape[0] == 1) shape.erase(shape.begin());
  return shape.size() == values.rank() ? values : reshape(values, shape);
}

Tensor chained(std::span<const Tensor> parts, const Shape& shape) {
  const bool has_nulls =
      std::ranges::any_of(parts, [](const Tensor& part) { return part.element().is_nullable(); });
  Exprs vectors;
  for (const Tensor& part : parts)
    vectors.push_back(flat(has_nulls && !part.element().is_nullable() ? map(part, ops::to_nullable) : part));
  return tensor_of(ops::call_on_values("concat", vectors), shape);
}

Expr element_among(std::span<const Tensor> parts, std::size_t axis, Exprs indices) {
  if (parts.size() == 1) return element_at(parts[0], indices);
  const std::span first = parts.first(parts.size() / 2);
  std::int64_t extent = 0;
  for (const Tensor& part : first) extent += part.axes[axis].extent;
  const Expr middle = extent <= kLongestShortAxis && axis > 0 ? integer(extent) : number_input(extent);
  const Expr is_early = indices[axis] < middle;
  const Expr early = element_among(first, axis, indices);
  indices[axis] = indices[axis] - middle;
  return ops::lifted_if(is_early, early,
                        element_among(parts.subspan(first.size()), axis, std::move(indices)));
}

Tensor checked_indices(const Tensor& indices, const Expr& extent) {
  ops::expect_integer("index", "an index", indices.element());
  return map(indices, [&](const Expr& given) {
    const Expr at = ops::saturated_i64(given);
    return check((at >= integer(0) - extent) & (at < extent), if_else(at < 0, at + extent, at),
                 failures::index(), {given, extent});
  });
}

// What `take` gives for a store, if few of its runs are wanted. Only their chunks are then read.
std::optional<Tensor> taken_from_store(const Tensor& tensor, const Axes& axes,
                                       std::span<const Tensor> indices, std::size_t place,
                                       const Shape& shape) {
  if (!tensor.base.streams || !tensor.base.is_stored() || tensor.rows || size_of(shape) <= 0)
    return std::nullopt;
  Tensor starts{positions(tensor.base.shape).base, tensor.axes, tensor.starts};
  std::int64_t length = 1;
  for (; starts.rank() > axes.back() + 1 && starts.axes.back().step == length; starts.axes.pop_back())
    length *= starts.axes.back().extent;
  if (size_of(shape) / length > tensor.base.shape[0] / ops::kCostOfPicking) return std::nullopt;
  const std::optional<Expr> runs =
      ops::gather_stored_runs(tensor.base.vector, elements_of(take(starts, axes, indices, place)), length);
  return runs ? std::optional(tensor_of(*runs, shape)) : std::nullopt;
}

}  // namespace

Tensor updated(const Tensor& tensor, std::span<const Selection> selections, const Tensor& values) {
  const Shape shape = tensor.shape();
  Shape wanted;
  Shape counts;
  for (const Selection& taken : selections) {
    if (taken.is_kept) wanted.push_back(taken.count);
    if (taken.source) counts.push_back(taken.count);
  }
  Tensor given = broadcast_to("assign", without_leading_units(values, wanted.size()), wanted, tensor.rows);
  if (size_of(counts) == 0) return tensor;
  if (tensor.rows) {
    if (counts != shape || wanted != shape) expect_known("assign", shape);
    return map("assign", std::array{given, tensor},
               [](const Exprs& both) { return ops::lifted_if(literal(true), both[0], both[1]); });
  }
  if (given.rank() > 0) given = reshape(given, counts);
  std::vector<Interval> intervals;
  for (Selection taken : selections) {
    if (!taken.source) continue;
    if (taken.step < 0) {
      given = narrow(given, *taken.source, taken.count - 1, taken.count, -1);
      taken.start += (taken.count - 1) * taken.step;
      taken.step = -taken.step;
    }
    intervals.emplace_back(taken, shape[*taken.source]);
  }
  if (counts == shape && given.element() == tensor.element()) return broadcast_to("assign", given, shape);
  return generate(shape, {}, false, [&](const Point& point) {
    Expr is_inside = literal(true);
    Exprs inner;
    for (const Interval& interval : intervals) {
      const Expr& index = point.indices[inner.size()];
      if (!interval.is_whole) is_inside = is_inside & interval.holds(index);
      inner.push_back(interval.rank_of(index));
    }
    return ops::lifted_if(is_inside, element_at(given, inner), point.of(tensor));
  });
}

Tensor concatenate(std::span<const Tensor> parts, std::size_t axis) {
  Shape shape = parts[0].shape();
  shape[axis] = 0;
  std::vector<Tensor> filled;
  for (const Tensor& part : parts) {
    Shape own = part.shape();
    if (own.size() == shape.size()) own[axis] = shape[axis];
    if (own != shape) {
      throw Error(ErrorCode::invalid_value, "concatenate",
                  fmt::format("the shapes {} and {} do not meet", to_string(parts[0].shape()),
                              to_string(part.shape())));
    }
    const std::int64_t extent = part.axes[axis].extent;
    shape[axis] = extent == kUnknown || shape[axis] == kUnknown ? kUnknown : shape[axis] + extent;
    if (extent != 0 || part.element() != parts[0].element() || filled.empty()) filled.push_back(part);
  }
  if (axis > 0 || shape[0] != kUnknown) expect_known("concatenate", shape);
  const auto is_in_order = [](const Tensor& part) {
    return part.is_whole() && (part.base.streams || part.base.kind != Base::Kind::tabulated);
  };
  if (axis == 0 && (shape[0] == kUnknown || filled.size() > kMostFusedParts ||
                    std::ranges::all_of(parts, is_in_order) || !is_flat(parts[0].element())))
    return chained(filled, shape);
  if (filled.size() <= kMostFusedParts)
    return generate(shape, {}, false,
                    [&](const Point& point) { return element_among(filled, axis, point.indices); });
  Axes order = with_last(axis, shape.size());
  std::rotate(order.begin(), order.end() - 1, order.end());
  for (Tensor& part : filled) part = transpose(part, order);
  return transpose(concatenate(filled, 0), inverse(order));
}

Tensor roll(const Tensor& tensor, std::size_t axis, std::int64_t shift) {
  expect_known("roll", tensor.shape());
  const std::int64_t extent = tensor.axes[axis].extent;
  const std::int64_t moved = extent == 0 ? 0 : (shift % extent + extent) % extent;
  if (moved == 0) return tensor;
  return concatenate(
      std::array{narrow(tensor, axis, extent - moved, moved), narrow(tensor, axis, 0, extent - moved)}, axis);
}

Tensor pad(const Tensor& tensor, std::size_t axis, std::int64_t before, std::int64_t after, Padding mode) {
  Shape shape = tensor.shape();
  expect_known("pad", shape);
  expect_known("pad", {before, after});
  const std::int64_t extent = shape[axis];
  if (before == 0 && after == 0) return tensor;
  if (extent == 0) throw Error(ErrorCode::invalid_value, "pad", "an empty axis has no elements to repeat");
  const std::int64_t skipped = mode == Padding::reflect ? 1 : 0;
  const auto side = [&](std::int64_t width, bool is_before) {
    if (mode == Padding::edge || extent == 1)
      return narrow(tensor, axis, is_before ? 0 : extent - 1, width, 0);
    if (mode == Padding::wrap) return narrow(tensor, axis, is_before ? extent - width : 0, width);
    return narrow(tensor, axis, is_before ? width - 1 + skipped : extent - 1 - skipped, width, -1);
  };
  if (mode == Padding::edge || extent == 1 || std::max(before, after) <= extent - skipped)
    return concatenate(std::array{side(before, true), tensor, side(after, false)}, axis);
  const std::int64_t period = mode == Padding::wrap ? extent : 2 * (extent - skipped);
  const Tensor indices = map(positions({before + extent + after}), [&](const Expr& position) {
    const Expr phase = (position + number_input(period - before % period)) % number_input(period);
    return if_else(phase < number_input(extent), phase, number_input(period - 1 + skipped) - phase);
  });
  return take(tensor, {axis}, {&indices, 1}, axis);
}

Tensor take(const Tensor& tensor, const Axes& axes, std::span<const Tensor> indices, std::size_t place) {
  Shape picked;
  try {
    picked = broadcast_shape("index", indices);
  } catch (const Error& error) {
    throw Error(ErrorCode::out_of_range, "index", error.what() + error.operation().size() + 2);
  }
  std::optional<Expr> rows = axes[0] == 0 ? std::nullopt : tensor.rows;
  std::vector<Tensor> checked;
  for (const Tensor& given : indices) {
    const std::int64_t extent = tensor.axes[axes[checked.size()]].extent;
    checked.push_back(checked_indices(given, extent == kUnknown ? *tensor.rows : number_input(extent)));
  }
  const Tensor places = map("index", checked, tuple);
  if (places.rows) rows = places.rows;
  Shape shape;
  for (std::size_t axis = 0; axis < tensor.rank(); ++axis) {
    if (std::ranges::find(axes, axis) == axes.end()) shape.push_back(tensor.axes[axis].extent);
  }
  const auto first = static_cast<std::ptrdiff_t>(place);
  shape.insert(shape.begin() + first, picked.begin(), picked.end());
  if (!shape.empty()) expect_known("index", {shape.begin() + (shape[0] == kUnknown ? 1 : 0), shape.end()});
  if (std::optional<Tensor> stored =
          shape.empty() ? std::nullopt : taken_from_store(tensor, axes, indices, place, shape))
    return *stored;
  return generate(shape, rows, false, [&](const Point& point) {
    Exprs own = point.indices;
    const auto end = own.begin() + first + std::ssize(picked);
    const Exprs within(own.begin() + first, end);
    const Expr at = picked.size() == shape.size() ? point.of(places) : element_at(places, within);
    own.erase(own.begin() + first, end);
    for (std::size_t i = 0; i < axes.size(); ++i) {
      // The bounds change no index, but show how much of a store a row can reach.
      const std::int64_t extent = tensor.axes[axes[i]].extent;
      const bool shows_bounds = tensor.base.streams && axes[i] > 0;
      own.insert(own.begin() + static_cast<std::ptrdiff_t>(axes[i]),
                 shows_bounds ? min(max(at[i], 0), number_input(extent - 1)) : at[i]);
    }
    // Where an axis has one element, or repeats one, nothing reads its index.
    const auto is_still = [&](std::size_t axis) {
      return tensor.axes[axis].extent == 1 || tensor.axes[axis].step == 0;
    };
    const Expr element = element_at(tensor, own);
    return std::ranges::any_of(axes, is_still) ? ops::validated(at, element) : element;
  });
}

Tensor put(const Tensor& tensor, const Tensor& positions, const Tensor& values) {
  const Shape shape = tensor.shape();
  const Expr old = elements_of(tensor);
  const Expr places = elements_of(positions);
  const Expr none = ops::map(range(tensor.rows ? length(old) : number_input(size_of(shape))),
                             [](const Expr&) { return integer(-1); });
  const auto claim = [](const Expr& b, const Expr& i, const Expr& position) {
    return merge(b, tuple({position, i}));
  };
  const Expr claims = result(for_each(places, vecmerger(none, BinaryOp::max), claim));
  const Tensor given = without_leading_units(values, positions.rank());
  // The zip compares lengths that are not known yet.
  const Expr all = given.rank() == 0 ? given.base.vector
                                     : elements_of(map("assign", std::array{given, positions},
                                                       [](const Exprs& both) { return both[0]; }));
  if (given.rank() > 0 && !positions.rows) broadcast_to("assign", given, positions.shape());
  const auto choose = [&](const Exprs& both) {
    return ops::lifted_if(both[0] >= 0, given.rank() == 0 ? all : lookup(all, both[0]), both[1]);
  };
  return map("assign", std::array{stored_tensor(claims, shape), tensor}, choose);
}

}  // namespace spotweld::ir::dense
