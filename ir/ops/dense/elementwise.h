#pragma once

#include "ir/ops/basic/nulls.h"
#include "ir/ops/dense/tensor.h"

namespace spotweld::ir::dense {

/// Broadcasts the operands, and applies `function` at each position. That may be given single values, or in
/// place of those with axes, vectors of one length, over which it must then map. Elements that are vectors
/// themselves always come that way.
///
/// Where the operands agree on another order than C's, the result has it too.
Tensor combine(std::string_view operation, std::span<const Tensor> operands,
               const ops::NaryFunction& function);

/// The same for a function that takes only single values.
Tensor map(std::string_view operation, std::span<const Tensor> operands, const ops::NaryFunction& function);
Tensor map(const Tensor& tensor, const UnaryFunction& function);

/// Each element's position in C order.
Tensor positions(const Shape& shape);

}  // namespace spotweld::ir::dense
