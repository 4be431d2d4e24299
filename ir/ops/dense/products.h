#pragma once

#include "ir/ops/dense/tensor.h"

namespace spotweld::ir::dense {

/// NumPy's `matmul` of arrays of one type. A product that is mostly a pass over memory is generated, and
/// fuses. The others, of floats, are a `MatMul`.
Tensor matmul(const Tensor& left, const Tensor& right);

}  // namespace spotweld::ir::dense
