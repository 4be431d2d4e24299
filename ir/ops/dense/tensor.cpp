#include "ir/ops/dense/tensor.h"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ir/analysis/inputs.h"
#include "ir/core/arrays.h"
#include "ir/core/typing.h"
#include "ir/data/value.h"
#include "ir/ops/basic/operation.h"

namespace spotweld::ir::dense {
namespace {

// Extents have the groups up to this, and steps those above.
constexpr std::size_t kFirstStepGroup = 2 * kMostAxes;

Expr grouped_input(std::int64_t number, std::size_t group) {
  return make(Input{std::make_shared<const Value>(Scalar::of(number)), ScalarKind::i64,
                    static_cast<std::uint8_t>(group)});
}

Tensor over(Base base, const Shape& shape) {
  Tensor made{std::move(base), {}, {0}};
  made.axes.resize(shape.size());
  for (std::size_t place = shape.size(); place-- > 0;)
    made.axes[place] = {shape[place], 0,
                        place + 1 < shape.size() ? made.axes[place + 1].step * shape[place + 1] : 1};
  if (shape[0] == kUnknown) {
    const Expr count = length(made.base.vector);
    const std::int64_t width = made.axes[0].step;
    made.rows = width <= 1 ? count : count / ops::number_input(width);
  }
  return made;
}

void expect_shape_for(const Expr& elements, const Shape& shape) {
  element_type("lazy", "the value", elements);
  expect_known("lazy", {shape.begin() + (shape[0] == kUnknown ? 1 : 0), shape.end()});
}

// A start of 0 is compiled in only where no other view of this shape could have another.
bool covers(const Tensor& tensor, std::size_t source) {
  std::int64_t reach = 1;
  for (const Axis& axis : tensor.axes) {
    if (axis.source != source) continue;
    if (axis.extent == kUnknown) return tensor.starts[source] == 0;
    reach += (axis.extent - 1) * axis.step;
  }
  return tensor.starts[source] == 0 && reach == tensor.base.shape[source];
}

Expr index_on(const Tensor& tensor, std::size_t source, const Exprs& indices) {
  std::optional<Expr> sum;
  if (!covers(tensor, source)) sum = ops::number_input(tensor.starts[source]);
  for (std::size_t place = 0; place < tensor.rank(); ++place) {
    const auto [extent, own_source, step] = tensor.axes[place];
    if (own_source != source || step == 0 || extent == 1) continue;
    const bool is_literal = step == -1 || (std::abs(step) <= kLongestShortAxis && tensor.rank() > 1);
    const Expr term =
        step == 1
            ? indices[place]
            : indices[place] * (is_literal ? integer(step) : grouped_input(step, kFirstStepGroup + place));
    sum = sum ? *sum + term : term;
  }
  return sum ? *sum : integer(0);
}

}  // namespace

std::int64_t size_of(std::span<const std::int64_t> shape) {
  std::int64_t size = 1;
  for (const std::int64_t extent : shape) {
    if (extent == kUnknown) return kUnknown;
    size *= extent;
  }
  return size;
}

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

std::string to_string(const Shape& shape) {
  std::vector<std::string> extents;
  for (const std::int64_t extent : shape)
    extents.push_back(extent == kUnknown ? "None" : std::to_string(extent));
  return fmt::format("({}{})", fmt::join(extents, ", "), shape.size() == 1 ? "," : "");
}

void expect_known(std::string_view operation, const Shape& shape) {
  const auto refuse = [&](std::string_view cause) {
    throw Error(ErrorCode::invalid_value, std::string(operation),
                fmt::format("the shape {} {}", to_string(shape), cause));
  };
  if (shape.size() > kMostAxes) refuse(fmt::format("has more than {} axes", kMostAxes));
  // Counts of elements pass through floats.
  constexpr double kMostElements = 0x1p53;
  double size = 1;
  for (const std::int64_t extent : shape) {
    if (extent == kUnknown) refuse("is not known yet; persist the array first");
    if (extent < 0) refuse("has a negative extent");
    size *= static_cast<double>(std::max<std::int64_t>(extent, 1));
  }
  if (size > kMostElements) refuse("has too many elements");
}

bool Base::is_stored() const { return kind == Kind::memory || (streams && views_deferred(vector)); }

Shape Tensor::shape() const {
  Shape extents;
  extents.reserve(rank());
  for (const Axis& axis : axes) extents.push_back(axis.extent);
  return extents;
}

const Type& Tensor::element() const {
  return axes.empty() ? base.vector.type() : base.vector.type().element();
}

Shape Tensor::strides() const {
  const Shape units = strides_of(base.shape);
  Shape all;
  all.reserve(rank());
  for (const Axis& axis : axes) all.push_back(axis.step * units[axis.source]);
  return all;
}

std::int64_t Tensor::offset() const {
  std::int64_t position = 0;
  for (std::size_t source = 0; source < starts.size(); ++source)
    position = position * base.shape[source] + starts[source];
  return position;
}

bool Tensor::is_contiguous() const {
  if (std::ranges::find(axes, 0, &Axis::extent) != axes.end()) return true;
  const Shape steps = strides();
  std::int64_t packed = 1;
  for (std::size_t place = rank(); place-- > 0; packed *= axes[place].extent) {
    if (axes[place].extent != 1 && steps[place] != packed) return false;
  }
  return true;
}

bool Tensor::is_whole() const {
  if (rank() == 1 && starts.size() == 1 && !rows && axes[0].step == 1)
    return starts[0] == 0 && axes[0].extent == base.shape[0];
  return axes.empty() || (offset() == 0 && size_of(shape()) == size_of(base.shape) && is_contiguous() &&
                          (!rows || size_of(std::span<const std::int64_t>(shape()).subspan(1)) > 0));
}

Tensor tensor_of(const Expr& elements, const Shape& shape) {
  if (shape.empty()) return {{elements}};
  expect_shape_for(elements, shape);
  const Base::Kind kind = views_memory(elements) ? Base::Kind::memory : Base::Kind::computed;
  return over(
      {elements, kind, {size_of(shape)}, {}, kind != Base::Kind::memory && is_near_deferred(elements)},
      shape);
}

Tensor stored_tensor(const Expr& elements, const Shape& shape) {
  if (shape.empty()) return {{lookup(elements, integer(0))}};
  return over({elements, Base::Kind::memory, {size_of(shape)}}, shape);
}

Tensor strided_tensor(const Expr& memory, std::int64_t length, std::int64_t offset, const Shape& shape,
                      const Shape& strides) {
  expect_known("view", shape);
  element_type("view", "the memory", memory);
  if (strides.size() != shape.size())
    throw Error(ErrorCode::invalid_value, "view",
                fmt::format("there are {} strides for {} axes", strides.size(), shape.size()));
  if (size_of(shape) == 0) return stored_tensor(slice(memory, integer(0), integer(0)), shape);
  Tensor made{{memory, Base::Kind::memory, {length}}, {}, {offset}};
  auto lowest = static_cast<double>(offset);
  double highest = lowest;
  for (std::size_t place = 0; place < shape.size(); ++place) {
    const Axis& axis = made.axes.emplace_back(Axis{shape[place], 0, shape[place] == 1 ? 0 : strides[place]});
    (axis.step < 0 ? lowest : highest) +=
        static_cast<double>(axis.extent - 1) * static_cast<double>(axis.step);
  }
  if (lowest < 0 || highest >= static_cast<double>(length)) {
    throw Error(ErrorCode::out_of_range, "view",
                fmt::format("the shape {} reaches outside {} elements", to_string(shape), length));
  }
  return shape.empty() ? Tensor{{element_at(made, {})}} : made;
}

Tensor in_memory(const Tensor& tensor) {
  if (tensor.base.kind != Base::Kind::tabulated) return tensor;
  Tensor made{{tensor.base.vector, Base::Kind::memory, {size_of(tensor.base.shape)}},
              tensor.axes,
              {tensor.offset()},
              tensor.rows};
  const Shape strides = tensor.strides();
  for (std::size_t place = 0; place < made.rank(); ++place)
    made.axes[place] = {tensor.axes[place].extent, 0, strides[place]};
  return made;
}

Expr flat(const Tensor& tensor) {
  const Base& base = tensor.base;
  if (tensor.is_whole()) return base.vector;
  const Shape shape = tensor.shape();
  if (std::ranges::find(shape, 0) != shape.end()) return slice(base.vector, integer(0), integer(0));
  if (base.kind != Base::Kind::tabulated && !tensor.rows && tensor.is_contiguous())
    return slice(base.vector, ops::number_input(tensor.offset()), ops::number_input(size_of(shape)));
  return generate(shape, tensor.rows, false,
                  [&](const Point& point) { return element_at(tensor, point.indices); })
      .base.vector;
}

Expr elements_of(const Tensor& tensor) {
  return tensor.rank() > 0 ? flat(tensor) : make(MakeVector{{tensor.base.vector}});
}

Expr extent_input(std::int64_t extent, std::size_t place) { return grouped_input(extent, 1 + place); }

Expr element_at(const Tensor& tensor, const Exprs& indices) {
  const Base& base = tensor.base;
  if (base.shape.empty()) return base.vector;
  Exprs own;
  for (std::size_t source = 0; source < base.shape.size(); ++source)
    own.push_back(index_on(tensor, source, indices));
  return unchecked_index(base.vector,
                         base.kind == Base::Kind::tabulated ? base.extents : Exprs{length(base.vector)},
                         std::move(own));
}

Expr Point::of(const Tensor& tensor) const {
  const bool is_in_order = tensor.rank() > 0 && tensor.is_contiguous() &&
                           tensor.base.kind != Base::Kind::tabulated && (!tensor.rows || tensor.is_whole());
  return is_in_order ? unchecked_index(flat(tensor), extents, loops) : element_at(tensor, indices);
}

Tensor generate(const Shape& shape, const std::optional<Expr>& rows, bool streams,
                const std::function<Expr(const Point&)>& element) {
  Exprs extents;
  if (shape.empty()) return {{element({shape, extents, extents, {}})}};
  Shape kept;
  std::vector<Axis> axes;
  const bool is_single = size_of(shape) == 1;
  for (const std::int64_t extent : shape) {
    const bool has_loop = extent != 1 || (is_single && kept.empty());
    axes.push_back(has_loop ? Axis{extent, kept.size(), 1} : Axis());
    if (!has_loop) continue;
    // A loop that is unrolled looks its elements up, and so would hold a store whole.
    const bool is_literal = !kept.empty() && extent <= kLongestShortAxis && !streams;
    extents.push_back(extent == kUnknown ? rows.value()
                      : is_literal       ? integer(extent)
                                         : extent_input(extent, kept.size()));
    kept.push_back(extent);
  }
  const Expr array = tabulate(extents, [&](const Exprs& loops) {
    Point point{shape, extents, loops, {}};
    for (const Axis& axis : axes) point.indices.push_back(axis.step == 0 ? integer(0) : loops[axis.source]);
    return element(point);
  });
  Shape starts(kept.size());
  return {{array, Base::Kind::tabulated, std::move(kept), std::move(extents), streams},
          std::move(axes),
          std::move(starts),
          shape[0] == kUnknown ? rows : std::nullopt};
}

}  // namespace spotweld::ir::dense
