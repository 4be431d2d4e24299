#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <spotweld/tensor.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/tracing.h"
#include "ir/analysis/inputs.h"
#include "ir/analysis/lengths.h"
#include "ir/ops/dense/elementwise.h"
#include "ir/ops/dense/pieces.h"
#include "ir/ops/dense/products.h"
#include "ir/ops/dense/reductions.h"
#include "ir/ops/scalar/combiners.h"

namespace spotweld {

namespace dense = ir::dense;
using detail::unwrap;
using detail::wrap;

struct AnyTensor::Data : dense::Tensor {
  Data(dense::Tensor tensor) : Tensor(std::move(tensor)) {}  // NOLINT(google-explicit-constructor)

  static std::vector<dense::Tensor> of(const std::vector<AnyTensor>& tensors) {
    std::vector<dense::Tensor> all;
    all.reserve(tensors.size());
    for (const AnyTensor& tensor : tensors) all.push_back(*tensor.data_);
    return all;
  }
};

namespace {

std::vector<dense::Selection> selections_of(const Extents& shape, const Subscripts& key) {
  std::vector<dense::Subscript> parts;
  parts.reserve(key.size());
  for (const auto& [kind, part] : key)
    parts.push_back({static_cast<dense::Subscript::Kind>(kind), part.start, part.stop, part.step});
  return dense::resolve(shape, parts);
}

ir::ops::NaryFunction traced(const AnyTensor::Function& function) {
  return [&function](const ir::Exprs& values) {
    std::vector<AnyLazy> lazies;
    lazies.reserve(values.size());
    for (const ir::Expr& value : values) lazies.push_back(wrap(value));
    return unwrap(function(lazies));
  };
}

}  // namespace

AnyTensor::AnyTensor(Data data) : data_(std::make_shared<const Data>(std::move(data))) {}

AnyTensor::AnyTensor(const AnyLazy& elements, const Extents& shape)
    : AnyTensor(dense::tensor_of(unwrap(elements), shape)) {}

AnyTensor::AnyTensor(const Value& memory, std::int64_t offset, const Extents& shape, const Extents& strides)
    : AnyTensor(dense::strided_tensor(unwrap(AnyLazy(memory)), memory.size(), offset, shape, strides)) {}

AnyTensor AnyTensor::positions(const Extents& shape) { return AnyTensor(dense::positions(shape)); }

Extents AnyTensor::shape() const { return data_->shape(); }
std::size_t AnyTensor::rank() const { return data_->rank(); }
const Type& AnyTensor::element_type() const { return data_->element(); }
AnyLazy AnyTensor::flat() const { return wrap(dense::flat(*data_)); }
Extents AnyTensor::strides() const { return data_->strides(); }

Axes AnyTensor::memory_order() const {
  const dense::Axes order = dense::memory_order(*data_);
  return {order.begin(), order.end()};
}

AnyTensor AnyTensor::filled_by(const AnyLazy& elements, const Extents& shape) {
  const AnyTensor all(elements, {ir::known_length(unwrap(elements)).value_or(kUnknownExtent)});
  if (!shape.empty() && shape[0] == kUnknownExtent) return all.reshape(shape);
  dense::expect_known("view", shape);
  return (all.data_->rows ? all.broadcast_to({dense::size_of(shape)}, "view") : all).reshape(shape);
}

AnyTensor AnyTensor::mean(const Axes& axes) const {
  return AnyTensor(dense::mean(*data_, dense::axes_of("mean", axes, rank())));
}

std::int64_t detail::only_axis(std::string_view operation, const Axis& axis) {
  if (axis.axes.size() == 1) return axis.axes[0];
  throw Error(ErrorCode::invalid_value, std::string(operation),
              fmt::format("takes one axis, not {}", axis.axes.size()));
}

Axes AnyTensor::computed_order() const {
  dense::Axes order = dense::memory_order(*data_);
  const bool is_computed = !ir::views_memory(data_->base.vector) && !data_->base.streams;
  if (!is_computed || !dense::transpose(*data_, order).is_whole()) std::ranges::sort(order);
  return {order.begin(), order.end()};
}

AnyTensor AnyTensor::at(const Subscripts& key) const {
  return AnyTensor(dense::select(*data_, selections_of(shape(), key)));
}

AnyTensor AnyTensor::transpose(const Axes& order) const {
  return AnyTensor(dense::transpose(*data_, dense::axes_of("transpose", order, rank())));
}

AnyTensor AnyTensor::reshape(const Extents& shape) const { return AnyTensor(dense::reshape(*data_, shape)); }

AnyTensor AnyTensor::broadcast_to(const Extents& shape, std::string_view operation) const {
  dense::expect_known(operation, shape);
  return AnyTensor(dense::broadcast_to(operation, *data_, shape));
}

AnyTensor AnyTensor::diagonal(std::int64_t offset, std::int64_t first, std::int64_t second) const {
  const dense::Axes axes = dense::axes_of("diagonal", Axes{first, second}, rank());
  return AnyTensor(dense::diagonal(*data_, offset, axes[0], axes[1]));
}

AnyTensor AnyTensor::sliding_windows(std::int64_t axis, std::int64_t size) const {
  return AnyTensor(dense::sliding_windows(*data_, dense::axis_of("sliding_window_view", axis, rank()), size));
}

AnyTensor AnyTensor::with_unit_axes(const Axes& axes) const {
  return AnyTensor(dense::with_unit_axes(*data_, dense::axes_of("expand_dims", axes, rank() + axes.size())));
}

AnyTensor AnyTensor::map(std::string_view operation, const std::vector<AnyTensor>& operands,
                         const Function& function) {
  return AnyTensor(dense::map(operation, Data::of(operands), traced(function)));
}

AnyTensor AnyTensor::combine(std::string_view operation, const std::vector<AnyTensor>& operands,
                             const Function& function) {
  return AnyTensor(dense::combine(operation, Data::of(operands), traced(function)));
}

AnyTensor AnyTensor::reduce(const Axes& axes, std::string_view combiner) const {
  const std::optional<ir::Combiner> found = ir::ops::find_combiner(combiner, element_type());
  if (!found)
    throw Error(ErrorCode::invalid_value, "reduce", fmt::format("there is no combiner '{}'", combiner));
  return AnyTensor(dense::reduce(*data_, dense::axes_of("reduce", axes, rank()), *found));
}

AnyTensor AnyTensor::reduce(const Axes& axes, const detail::AnyCombiner& combiner) const {
  return AnyTensor(dense::reduce(*data_, dense::axes_of("reduce", axes, rank()),
                                 untyped("reduce", combiner, element_type())));
}

AnyTensor AnyTensor::argmin(std::int64_t axis) const {
  return AnyTensor(dense::extreme_index(*data_, dense::axis_of("argmin", axis, rank()), ir::BinaryOp::min));
}

AnyTensor AnyTensor::argmax(std::int64_t axis) const {
  return AnyTensor(dense::extreme_index(*data_, dense::axis_of("argmax", axis, rank()), ir::BinaryOp::max));
}

AnyTensor AnyTensor::along(std::int64_t axis, const std::function<AnyLazy(const AnyLazy&)>& function) const {
  return AnyTensor(dense::along(*data_, dense::axis_of("along", axis, rank()),
                                [&](const ir::Expr& line) { return unwrap(function(wrap(line))); }));
}

AnyTensor AnyTensor::updated(const Subscripts& key, const AnyTensor& values) const {
  return AnyTensor(dense::updated(*data_, selections_of(shape(), key), *values.data_));
}

AnyTensor AnyTensor::concatenate(const std::vector<AnyTensor>& parts, std::int64_t axis) {
  if (parts.empty()) throw Error(ErrorCode::invalid_value, "concatenate", "takes one array or more");
  return AnyTensor(dense::concatenate(Data::of(parts), dense::axis_of("concatenate", axis, parts[0].rank())));
}

AnyTensor AnyTensor::roll(std::int64_t axis, std::int64_t shift) const {
  return AnyTensor(dense::roll(*data_, dense::axis_of("roll", axis, rank()), shift));
}

AnyTensor AnyTensor::pad(std::int64_t axis, std::int64_t before, std::int64_t after, Padding mode) const {
  return AnyTensor(dense::pad(*data_, dense::axis_of("pad", axis, rank()), before, after,
                              static_cast<dense::Padding>(mode)));
}

AnyTensor AnyTensor::take(const Axes& axes, const std::vector<AnyTensor>& indices, std::size_t place) const {
  const dense::Axes found = dense::axes_of("take", axes, rank());
  if (found.empty() || found.size() != indices.size() || !std::ranges::is_sorted(found) ||
      place > rank() - found.size())
    throw Error(ErrorCode::invalid_value, "take",
                "takes rising axes, an array for each, and a place among the other axes");
  return AnyTensor(dense::take(*data_, found, Data::of(indices), place));
}

AnyTensor AnyTensor::put(const AnyTensor& positions, const AnyTensor& values) const {
  return AnyTensor(dense::put(*data_, *positions.data_, *values.data_));
}

AnyTensor AnyTensor::matmul(const AnyTensor& right) const {
  return AnyTensor(dense::matmul(*data_, *right.data_));
}

bool AnyTensor::reshapes_in_place(const Extents& from, const Extents& strides, const Extents& to) {
  return from.size() == strides.size() && dense::size_of(from) == dense::size_of(to) &&
         dense::reshapes_in_place(from, strides, to);
}

}  // namespace spotweld
