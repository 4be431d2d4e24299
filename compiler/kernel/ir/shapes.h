#pragma once

#include <vector>

#include "compiler/kernel/ir/kernel.h"

namespace spotweld::compiler::kernel {

/// How a register's value differs from lane to lane.
enum class Shape : std::uint8_t {
  uniform,     ///< Not at all.
  contiguous,  ///< A 64-bit integer that rises by one.
  varying,
};

/// The shape of each register of `kernel`.
std::vector<Shape> find_shapes(const Kernel& kernel);

/// Replaces each `each_lane` whose key is contiguous by its block.
void join_independent_lanes(Kernel& kernel);

}  // namespace spotweld::compiler::kernel
