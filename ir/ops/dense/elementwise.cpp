#include "ir/ops/dense/elementwise.h"

#include <algorithm>
#include <utility>

#include "ir/core/arrays.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/dense/views.h"

namespace spotweld::ir::dense {
namespace {

// Whether it needs no indices. A length that is not known is compared with the others by the zip.
bool is_plain(const Tensor& tensor, const Shape& shape) {
  if (tensor.rank() == 0) return true;
  const auto is_alike = [](const Axis& axis, std::int64_t extent) {
    return axis.extent == extent || (axis.extent == kUnknown && extent != 1);
  };
  return std::ranges::equal(tensor.axes, shape, is_alike) && tensor.base.kind != Base::Kind::tabulated &&
         (tensor.is_whole() ||
          (tensor.base.kind == Base::Kind::computed && !tensor.rows && tensor.is_contiguous()));
}

Tensor over_vectors(const Shape& shape, std::span<const Tensor> operands, const ops::NaryFunction& function) {
  Exprs vectors;
  vectors.reserve(operands.size());
  for (const Tensor& operand : operands) vectors.push_back(flat(operand));
  if (shape.empty()) return {{function(vectors)}};
  Tensor made = stored_tensor(function(vectors), shape);
  made.base.kind = Base::Kind::computed;
  made.base.streams =
      std::ranges::any_of(operands, [](const Tensor& operand) { return operand.base.streams; });
  return made;
}

std::optional<Expr> common_rows(std::string_view operation, std::span<const Tensor> operands) {
  std::optional<Expr> rows;
  for (const Tensor& operand : operands) {
    if (!operand.rows || (rows && rows->is(*operand.rows))) continue;
    const Failure unlike{ErrorCode::invalid_value, std::string(operation), "the lengths {0} and {1} differ"};
    rows = rows ? check(*rows == *operand.rows, *rows, unlike, {*rows, *operand.rows}) : *operand.rows;
  }
  return rows;
}

// That of the operands that are not broadcast, if they agree.
std::optional<Axes> common_order(std::span<const Tensor> operands) {
  std::optional<Axes> common;
  for (const Tensor& operand : operands) {
    const auto repeats = [](const Axis& axis) { return axis.step == 0 && axis.extent != 1; };
    if (operand.rank() < 2 || std::ranges::any_of(operand.axes, repeats)) continue;
    Axes order = memory_order(operand);
    if (std::ranges::is_sorted(order) || (common && order != *common)) return std::nullopt;
    common = std::move(order);
  }
  return common;
}

Tensor at_each_point(Shape shape, const std::optional<Expr>& rows, std::vector<Tensor> operands,
                     const ops::NaryFunction& function) {
  const std::optional<Axes> order = rows ? std::nullopt : common_order(operands);
  bool streams = false;
  for (Tensor& operand : operands) {
    if (operand.rank() == 0) continue;
    if (order) operand = transpose(operand, *order);
    shape = operand.shape();
    streams |= operand.base.streams && operand.is_contiguous();
  }
  const Tensor made = generate(shape, rows, streams, [&](const Point& point) {
    Exprs elements;
    elements.reserve(operands.size());
    for (const Tensor& operand : operands) elements.push_back(point.of(operand));
    return function(elements);
  });
  return order ? transpose(made, inverse(*order)) : made;
}

// The shape in which the operands were tabulated, if they only reshape that to `shape`.
std::optional<Shape> tabulated_shape(std::span<const Tensor> operands, const Shape& shape) {
  std::optional<Shape> common;
  for (const Tensor& one : operands) {
    if (one.rank() == 0) continue;
    if (one.base.kind != Base::Kind::tabulated || !one.base.streams || one.rows || one.shape() != shape ||
        !one.is_whole() || common.value_or(one.base.shape) != one.base.shape)
      return std::nullopt;
    common = one.base.shape;
  }
  return common != shape ? common : std::nullopt;
}

Tensor broadcasting(std::string_view operation, std::span<const Tensor> operands,
                    const ops::NaryFunction& of_vectors, const ops::NaryFunction& of_elements) {
  const Shape shape = broadcast_shape(operation, operands);
  const auto is_stored = [](const Tensor& one) {
    return one.rank() == 0 || (one.base.is_stored() && !one.rows);
  };
  if (std::ranges::all_of(operands, [&](const Tensor& one) { return is_plain(one, shape); }) &&
      (shape.size() < 2 || !std::ranges::all_of(operands, is_stored)))
    return over_vectors(shape, operands, of_vectors);
  // A store is then still read in order.
  if (const std::optional<Shape> own = tabulated_shape(operands, shape)) {
    std::vector<Tensor> restored;
    for (const Tensor& one : operands) restored.push_back(one.rank() == 0 ? one : reshape(one, *own));
    return reshape(broadcasting(operation, restored, of_vectors, of_elements), shape);
  }
  if (shape[0] != kUnknown) expect_known(operation, shape);
  const std::optional<Expr> rows = shape[0] == kUnknown ? common_rows(operation, operands) : std::nullopt;
  std::vector<Tensor> spread;
  spread.reserve(operands.size());
  for (const Tensor& one : operands)
    spread.push_back(one.rank() == 0 ? one : broadcast_to(operation, one, shape, rows));
  if (std::ranges::any_of(operands, [](const Tensor& one) { return one.element().is_vector(); }))
    return over_vectors(shape, spread, of_vectors);
  return at_each_point(shape, rows, std::move(spread), of_elements);
}

}  // namespace

Tensor combine(std::string_view operation, std::span<const Tensor> operands,
               const ops::NaryFunction& function) {
  return broadcasting(operation, operands, function, function);
}

Tensor map(std::string_view operation, std::span<const Tensor> operands, const ops::NaryFunction& function) {
  const auto of_vectors = [&](Exprs values) {
    Exprs vectors;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (operands[i].rank() > 0) vectors.push_back(values[i]);
    }
    if (vectors.empty()) return function(values);
    return ops::map(vectors.size() == 1 ? vectors[0] : zip(vectors), [&](const Expr& element) {
      for (std::size_t i = 0, next = 0; i < values.size(); ++i) {
        if (operands[i].rank() > 0) values[i] = vectors.size() == 1 ? element : field(element, next++);
      }
      return function(values);
    });
  };
  return broadcasting(operation, operands, of_vectors, function);
}

Tensor map(const Tensor& tensor, const UnaryFunction& function) {
  return map("map", {&tensor, 1}, [&](const Exprs& one) { return function(one[0]); });
}

Tensor positions(const Shape& shape) {
  expect_known("arange", shape);
  return generate(shape, {}, false, [](const Point& point) {
    return point.loops.empty() ? integer(0) : ravel(point.extents, point.loops);
  });
}

}  // namespace spotweld::ir::dense
