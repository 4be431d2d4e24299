#pragma once

#include "compiler/kernel/ir/kernel.h"

namespace spotweld::compiler::kernel {

/// The same kernel as scalar code with no prefetches, which takes a fraction of the time to compile. It keeps
/// its state in the same words.
Kernel in_one_lane(const Kernel& kernel);

/// Whether that has the same results, however its rows are cut into morsels. It does unless lanes combine
/// floats.
bool ignores_lane_count(const Kernel& kernel);

}  // namespace spotweld::compiler::kernel
