#pragma once

// Arrays that are put together from parts of others. Those must have one element type, but for nulls.

#include "ir/ops/dense/views.h"

namespace spotweld::ir::dense {

/// `tensor`, with `values` broadcast over what the selections take of it.
Tensor updated(const Tensor& tensor, std::span<const Selection> selections, const Tensor& values);

Tensor concatenate(std::span<const Tensor> parts, std::size_t axis);
/// Each element moved on by `shift`, and those at the end round to the start.
Tensor roll(const Tensor& tensor, std::size_t axis, std::int64_t shift);

/// NumPy's modes that repeat the array's own elements.
enum class Padding : std::uint8_t { edge, wrap, reflect, symmetric };
Tensor pad(const Tensor& tensor, std::size_t axis, std::int64_t before, std::int64_t after, Padding mode);

/// NumPy's indexing by arrays. Each of `axes`, which rise, has an array of integers, which count from the end
/// if they are negative. These are broadcast together, and their axes go to the result from `place` on.
Tensor take(const Tensor& tensor, const Axes& axes, std::span<const Tensor> indices, std::size_t place);
/// `tensor`, with each of `values` at the i64 position in C order that stands beside it. The last one counts.
Tensor put(const Tensor& tensor, const Tensor& positions, const Tensor& values);

}  // namespace spotweld::ir::dense
