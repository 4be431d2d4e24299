#include "ir/ops/dense/products.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "ir/core/arrays.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/dense/elementwise.h"
#include "ir/ops/dense/reductions.h"
#include "ir/ops/scalar/lifted.h"

namespace spotweld::ir::dense {
namespace {

// Along `axis` of the operands' common shape. Many singles add as doubles, and truth values as `any` does.
Tensor sum_of_products(const Tensor& left, const Tensor& right, std::size_t axis) {
  const Type& type = left.element().non_null();
  const bool is_truth = type == ScalarKind::boolean;
  const std::int64_t count = left.axes[axis - (std::max(left.rank(), right.rank()) - left.rank())].extent;
  const bool widens =
      is_truth || (type == ScalarKind::f32 && (count == kUnknown || count > kLongestShortAxis));
  const Tensor products = map("matmul", std::array{left, right}, [&](const Exprs& two) {
    const Expr product =
        ops::lifted_binary(is_truth ? BinaryOp::bit_and : BinaryOp::multiply, two[0], two[1]);
    return widens ? ops::lifted_cast(is_truth ? ScalarKind::u8 : ScalarKind::f64, product) : product;
  });
  const Tensor sums = reduce(products, {axis}, is_truth ? BinaryOp::max : BinaryOp::add);
  return widens ? map(sums, [&](const Expr& sum) { return ops::lifted_cast(type.scalar(), sum); }) : sums;
}

// As one batch of matrices in memory, whose rows or columns are contiguous.
Tensor as_batch(const Tensor& operand, Shape shape) {
  const Shape own = operand.shape();
  const std::int64_t batches = size_of(shape);
  shape.insert(shape.end(), own.end() - 2, own.end());
  const Tensor batch = in_memory(
      reshape(broadcast_to("matmul", in_memory(operand), shape), {batches, own.end()[-2], own.back()}));
  const Shape strides = batch.strides();
  const bool is_fit = strides[0] >= 0 && ((strides[2] == 1 && strides[1] >= own.back()) ||
                                          (strides[1] == 1 && strides[2] >= own.end()[-2]));
  return is_fit ? batch : stored_tensor(flat(batch), batch.shape());
}

Tensor library_product(const Tensor& left, const Tensor& right, const Shape& batches) {
  Exprs vectors;
  Exprs strides;
  for (const Tensor& operand : {as_batch(left, batches), as_batch(right, batches)}) {
    const Expr& memory = operand.base.vector;
    vectors.push_back(
        operand.offset() == 0 ? memory : slice(memory, ops::number_input(operand.offset()), length(memory)));
    for (const std::int64_t stride : operand.strides()) strides.push_back(ops::number_input(stride));
  }
  Shape shape = batches;
  shape.insert(shape.end(), {left.axes.end()[-2].extent, right.axes.back().extent});
  Exprs extents;
  for (const std::int64_t extent : {size_of(batches), shape.end()[-2], left.axes.back().extent, shape.back()})
    extents.push_back(ops::number_input(extent));
  return stored_tensor(make(MatMul{vectors[0], vectors[1], std::move(extents), std::move(strides)}), shape);
}

Tensor without_matrix(Tensor tensor) {
  tensor.axes.resize(tensor.rank() - 2);
  return tensor;
}

}  // namespace

Tensor matmul(const Tensor& left, const Tensor& right) {
  const std::int64_t inner = left.rank() == 0 ? 0 : left.axes.back().extent;
  const std::int64_t other =
      right.rank() == 0 ? 0 : right.axes[std::max<std::size_t>(right.rank(), 2) - 2].extent;
  if (left.rank() == 0 || right.rank() == 0 || (inner != other && inner != kUnknown && other != kUnknown)) {
    throw Error(
        ErrorCode::invalid_value, "matmul",
        fmt::format("the shapes {} and {} do not meet", to_string(left.shape()), to_string(right.shape())));
  }
  if (right.rank() == 1) return sum_of_products(left, right, left.rank() - 1);
  const Tensor spread = with_unit_axes(left, {left.rank()});
  if (left.rank() == 1) return sum_of_products(spread, right, right.rank() - 2);
  const Shape batches = broadcast_shape("matmul", std::array{without_matrix(left), without_matrix(right)});
  const Type& type = left.element();
  const bool is_heavy =
      inner > kLongestShortAxis && left.axes.end()[-2].extent > 1 && right.axes.back().extent > 1;
  if (is_heavy && type.is_scalar() && is_float(type.scalar()) && right.element() == type && !left.rows &&
      !right.rows && size_of(batches) > 0)
    return library_product(left, right, batches);
  return sum_of_products(spread, right.rank() == 2 ? right : with_unit_axes(right, {right.rank() - 2}),
                         batches.size() + 1);
}

}  // namespace spotweld::ir::dense
