#pragma once

#include <optional>

#include "runtime/pipeline/backend.h"

namespace spotweld::runtime {

/// Multiplies by BLAS, which runs on one thread for each tile. The tiles depend on the extents alone, so
/// results repeat. Gives nothing if an extent is 0, or if an operand has strides that BLAS lacks or that lead
/// outside it.
std::optional<ir::Vector> multiply(Backend& backend, const ir::MatMul& product, Frame& frame);

}  // namespace spotweld::runtime
