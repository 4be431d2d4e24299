#pragma once

// Reductions, scans and sorts along axes.

#include "ir/ops/dense/views.h"

namespace spotweld::ir::dense {

/// The elements combined along `axes`, which the result lacks. Nulls are skipped, as `combiner_for` has it.
Tensor reduce(const Tensor& tensor, const Axes& axes, const Combiner& combiner);
/// Of numbers, as an f64. It skips nulls.
Tensor mean(const Tensor& tensor, const Axes& axes);
/// For `op` min or max, the index on `axis` of the first extreme or NaN, or -1 if there is no value.
Tensor extreme_index(const Tensor& tensor, std::size_t axis, BinaryOp op);

/// `tensor`, which lacks the `axes`, with an extent of 1 on each.
Tensor with_unit_axes(const Tensor& tensor, Axes axes);

/// Each line of elements along `axis`, replaced by the vector of the same length that `function` makes of it.
Tensor along(const Tensor& tensor, std::size_t axis, const UnaryFunction& function);

}  // namespace spotweld::ir::dense
