#include "ir/ops/dense/views.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ir/ops/basic/operation.h"

namespace spotweld::ir::dense {
namespace {

[[noreturn]] void refuse_view(ErrorCode code, std::string_view operation, const std::string& message) {
  throw Error(code, std::string(operation), message);
}

Selection sliced(const Subscript& part, std::size_t source, std::int64_t extent) {
  if (part.step == 0) refuse_view(ErrorCode::invalid_value, "index", "slice step cannot be zero");
  if (extent == kUnknown) {
    if (part.kind == Subscript::Kind::slice && !part.start && !part.stop && part.step == 1)
      return {source, 0, extent};
    refuse_view(ErrorCode::invalid_value, "index", "the length is not known yet; persist the array first");
  }
  if (part.kind == Subscript::Kind::index) {
    const std::int64_t at = part.start.value();
    if (at < -extent || at >= extent)
      refuse_view(ErrorCode::out_of_range, "index",
                  fmt::format("{} is outside an axis of length {}", at, extent));
    return {source, at < 0 ? at + extent : at, 1, 1, false};
  }
  const std::int64_t step = std::clamp(part.step, -extent - 1, extent + 1);
  const std::int64_t low = step > 0 ? 0 : -1;
  const auto bound = [&](std::optional<std::int64_t> at, bool is_low) {
    return at ? std::clamp(*at < 0 ? *at + extent : *at, low, low + extent) : is_low ? low : low + extent;
  };
  const std::int64_t start = bound(part.start, step > 0);
  const std::int64_t distance = (bound(part.stop, step < 0) - start) * (step > 0 ? 1 : -1);
  const std::int64_t count = distance > 0 ? (distance - 1) / std::abs(step) + 1 : 0;
  return {source, count > 0 ? start : 0, count, count > 1 ? step : 1};
}

// The axes of a reshaped view, if each run of old axes that it merges moves as one.
std::optional<std::vector<Axis>> reshaped_axes(std::vector<Axis> old, const Shape& shape) {
  std::erase_if(old, [](const Axis& axis) { return axis.extent == 1; });
  std::vector<Axis> axes(shape.size());
  Axis left;  // What the new axes have not taken yet of some old ones.
  for (std::size_t place = shape.size(); place-- > 0;) {
    if (shape[place] == 1) continue;
    while (left.extent % shape[place] != 0) {
      const Axis next = old.back();
      old.pop_back();
      if (left.extent != 1 && (next.source != left.source || next.step != left.step * left.extent))
        return std::nullopt;
      left = left.extent == 1 ? next : Axis{left.extent * next.extent, left.source, left.step};
    }
    axes[place] = {shape[place], left.source, left.step};
    left = {left.extent / shape[place], left.source, left.step * shape[place]};
  }
  return axes;
}

Tensor relabelled(const Tensor& tensor, const Expr& elements, const Shape& shape) {
  Tensor made = stored_tensor(elements, shape);
  if (tensor.rank() > 0 && (tensor.base.kind != Base::Kind::memory || !tensor.is_contiguous()))
    made.base.kind = Base::Kind::computed;
  made.base.streams = tensor.base.streams;
  return made;
}

Tensor reshape_unknown(const Tensor& tensor, const Shape& shape) {
  const std::int64_t width = shape.empty() ? 0 : size_of(std::span(shape).subspan(1));
  if (width <= 0 || shape[0] != kUnknown) expect_known("reshape", tensor.shape());
  const Expr elements = flat(tensor);
  if (width == 1) return relabelled(tensor, elements, shape);
  const Expr count = length(elements);
  const Expr each = ops::number_input(width);
  const Failure uneven{ErrorCode::invalid_value, "reshape", "{0} elements do not make rows of {1}"};
  return relabelled(tensor, check(count % each == 0, elements, uneven, {count, each}), shape);
}

}  // namespace

std::size_t axis_of(std::string_view operation, std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count)
    refuse_view(ErrorCode::out_of_range, operation, fmt::format("axis {} is outside {} axes", axis, rank));
  return axis < 0 ? axis + count : axis;
}

Axes axes_of(std::string_view operation, std::span<const std::int64_t> axes, std::size_t rank) {
  Axes found;
  for (const std::int64_t axis : axes) {
    const std::size_t place = axis_of(operation, axis, rank);
    if (std::ranges::find(found, place) != found.end())
      refuse_view(ErrorCode::invalid_value, operation, fmt::format("axis {} is given twice", axis));
    found.push_back(place);
  }
  return found;
}

std::vector<Selection> resolve(const Shape& shape, std::span<const Subscript> key) {
  using Kind = Subscript::Kind;
  const auto dots = std::ranges::count(key, Kind::ellipsis, &Subscript::kind);
  const auto given = std::ssize(key) - dots - std::ranges::count(key, Kind::new_axis, &Subscript::kind);
  if (dots > 1 || given > std::ssize(shape))
    refuse_view(ErrorCode::out_of_range, "index",
                fmt::format("there are too many indices for {} axes", shape.size()));
  std::vector<Selection> selections;
  std::size_t source = 0;
  const auto take = [&](const Subscript& part, std::int64_t count) {
    for (; count > 0; --count, ++source) selections.push_back(sliced(part, source, shape[source]));
  };
  for (const Subscript& part : key) {
    if (part.kind == Kind::new_axis) selections.emplace_back();
    if (part.kind == Kind::ellipsis) take({}, std::ssize(shape) - given);
    if (part.kind == Kind::slice || part.kind == Kind::index) take(part, 1);
  }
  take({}, static_cast<std::int64_t>(shape.size() - source));
  return selections;
}

Tensor select(const Tensor& tensor, std::span<const Selection> selections) {
  if (tensor.rank() == 0) return selections.empty() ? tensor : reshape(tensor, Shape(selections.size(), 1));
  Tensor view{tensor.base, {}, tensor.starts, tensor.rows};
  for (const auto& [source, start, count, step, is_kept] : selections) {
    const Axis old = source ? tensor.axes[*source] : Axis();
    view.starts[old.source] += start * old.step;
    if (is_kept) view.axes.push_back({count, old.source, old.step * step});
  }
  if (view.rank() > kMostAxes || (tensor.rows && view.axes[0].extent != kUnknown))
    expect_known("index", view.shape());
  if (view.rank() > 0) return view;
  return {{view.base.kind == Base::Kind::tabulated
               ? element_at(view, {})
               : lookup(view.base.vector, ops::number_input(view.starts[0]))}};
}

Tensor narrow(const Tensor& tensor, std::size_t axis, std::int64_t start, std::int64_t count,
              std::int64_t step) {
  std::vector<Selection> selections = resolve(tensor.shape(), {});
  selections[axis] = {axis, count > 0 ? start : 0, count, step};
  return select(tensor, selections);
}

Tensor transpose(const Tensor& tensor, const Axes& order) {
  if (order.size() != tensor.rank())
    refuse_view(ErrorCode::invalid_value, "transpose",
                fmt::format("{} axes are given for {}", order.size(), tensor.rank()));
  if (tensor.rows && order[0] != 0) expect_known("transpose", tensor.shape());
  Tensor view = tensor;
  for (std::size_t place = 0; place < order.size(); ++place) view.axes[place] = tensor.axes[order[place]];
  return view;
}

Axes inverse(const Axes& order) {
  Axes back(order.size());
  for (std::size_t place = 0; place < order.size(); ++place) back[order[place]] = place;
  return back;
}

Axes with_last(std::size_t axis, std::size_t rank) {
  Axes order(rank);
  std::iota(order.begin(), order.end(), 0);
  const auto moved = order.begin() + static_cast<std::ptrdiff_t>(axis);
  std::rotate(moved, moved + 1, order.end());
  return order;
}

Axes memory_order(const Tensor& tensor) {
  const Shape strides = tensor.strides();
  Axes order(tensor.rank());
  Axes moving;
  for (std::size_t place = 0; place < order.size(); ++place) {
    order[place] = place;
    if (tensor.axes[place].extent > 1 && strides[place] != 0 && !tensor.rows) moving.push_back(place);
  }
  Axes sorted = moving;
  std::ranges::stable_sort(sorted, std::greater(),
                           [&](std::size_t place) { return std::abs(strides[place]); });
  for (std::size_t i = 0; i < moving.size(); ++i) order[moving[i]] = sorted[i];
  return order;
}

Tensor reshape(const Tensor& tensor, const Shape& shape) {
  Shape wanted = shape;
  const auto open = std::ranges::find(wanted, kUnknown);
  if (open != wanted.end()) *open = 1;
  const bool is_one_open = std::ranges::find(wanted, kUnknown) == wanted.end();
  if (is_one_open) expect_known("reshape", wanted);
  if (tensor.rows) return reshape_unknown(tensor, shape);
  const std::int64_t size = size_of(tensor.shape());
  const std::int64_t given = size_of(wanted);
  if (open != wanted.end() && given > 0) *open = size / given;
  if (!is_one_open || size_of(wanted) != size || (open != wanted.end() && given == 0)) {
    refuse_view(ErrorCode::invalid_value, "reshape",
                fmt::format("{} elements do not fill the shape ({})", size, fmt::join(shape, ", ")));
  }
  if (wanted.empty())
    return tensor.rank() == 0 ? tensor : Tensor{{element_at(tensor, Exprs(tensor.rank(), integer(0)))}};
  auto axes = size > 0 && tensor.rank() > 0 ? reshaped_axes(tensor.axes, wanted) : std::nullopt;
  if (!axes) return relabelled(tensor, elements_of(tensor), wanted);
  return {tensor.base, std::move(*axes), tensor.starts};
}

bool reshapes_in_place(const Shape& from, const Shape& strides, const Shape& to) {
  std::vector<Axis> axes;
  for (const std::int64_t extent : from) axes.push_back({extent, 0, strides[axes.size()]});
  return size_of(from) <= 0 || reshaped_axes(std::move(axes), to).has_value();
}

Tensor broadcast_to(std::string_view operation, const Tensor& tensor, const Shape& shape,
                    const std::optional<Expr>& rows) {
  const auto refuse = [&] {
    refuse_view(
        ErrorCode::invalid_value, operation,
        fmt::format("the shape {} does not broadcast to {}", to_string(tensor.shape()), to_string(shape)));
  };
  if (tensor.rank() > shape.size()) refuse();
  if (shape.empty()) return tensor;
  if (tensor.rank() < shape.size()) expect_known(operation, tensor.shape());
  Tensor view = tensor;
  // A single value is the only element of an array, which fuses away.
  if (tensor.rank() == 0) view = generate({1}, {}, false, [&](const Point&) { return tensor.base.vector; });
  if (tensor.rows && shape[0] != kUnknown) {
    const Expr wanted = ops::number_input(shape[0]);
    const Failure other{ErrorCode::invalid_value, std::string(operation),
                        "the array has {0} elements, and its shape needs {1}"};
    Shape known = tensor.shape();
    known[0] = shape[0];
    view =
        relabelled(tensor, check(*tensor.rows == wanted, flat(tensor), other, {*tensor.rows, wanted}), known);
  }
  view.axes.insert(view.axes.begin(), shape.size() - view.rank(), Axis());
  for (std::size_t place = 0; place < shape.size(); ++place) {
    Axis& axis = view.axes[place];
    if (axis.extent != shape[place] && axis.extent != 1) refuse();
    if (axis.extent != shape[place]) axis = {shape[place], axis.source, 0};
  }
  if (shape[0] == kUnknown && !view.rows) view.rows = rows.value();
  return view;
}

Shape broadcast_shape(std::string_view operation, std::span<const Tensor> tensors) {
  Shape shape;
  for (const Tensor& tensor : tensors) {
    if (tensor.rank() > shape.size()) shape.insert(shape.begin(), tensor.rank() - shape.size(), 1);
    auto extent = shape.end() - static_cast<std::ptrdiff_t>(tensor.rank());
    for (const Axis& axis : tensor.axes) {
      std::int64_t& common = *extent++;
      if (common == 1 || (common == kUnknown && axis.extent != 1)) common = axis.extent;
      if (axis.extent == 1 || axis.extent == common || axis.extent == kUnknown) continue;
      std::vector<std::string> all;
      for (const Tensor& one : tensors) all.push_back(to_string(one.shape()));
      refuse_view(ErrorCode::invalid_value, operation,
                  fmt::format("the shapes {} do not broadcast", fmt::join(all, " and ")));
    }
  }
  return shape;
}

Tensor diagonal(const Tensor& tensor, std::int64_t offset, std::size_t first, std::size_t second) {
  expect_known("diagonal", tensor.shape());
  Tensor view = in_memory(tensor);
  const Axis down = view.axes[first];
  const Axis across = view.axes[second];
  offset = std::clamp(offset, -down.extent, across.extent);
  const std::int64_t count = offset < 0 ? std::min(down.extent + offset, across.extent)
                                        : std::min(down.extent, across.extent - offset);
  if (count > 0) view.starts[0] += offset < 0 ? -offset * down.step : offset * across.step;
  view.axes.erase(view.axes.begin() + static_cast<std::ptrdiff_t>(std::max(first, second)));
  view.axes.erase(view.axes.begin() + static_cast<std::ptrdiff_t>(std::min(first, second)));
  view.axes.push_back({count, 0, down.step + across.step});
  return view;
}

Tensor sliding_windows(const Tensor& tensor, std::size_t axis, std::int64_t size) {
  expect_known("sliding_window_view", tensor.shape());
  const Axis along = tensor.axes[axis];
  if (size < 0 || size > along.extent) {
    refuse_view(ErrorCode::invalid_value, "sliding_window_view",
                fmt::format("a window of {} does not fit an axis of length {}", size, along.extent));
  }
  Tensor view = tensor;
  view.axes[axis].extent -= size - 1;
  view.axes.push_back({size, along.source, along.step});
  expect_known("sliding_window_view", view.shape());
  return view;
}

}  // namespace spotweld::ir::dense
