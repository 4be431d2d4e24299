#pragma once

// Reading columns from their sources, whole.

#include "runtime/memory/spilling.h"
#include "runtime/system/executor.h"

namespace spotweld::runtime {

/// The same, with each column that lies in a source read into `memory`, as a result column. Of nested
/// vectors, only the elements that their offsets span are read.
ir::Vector loaded(const ir::Vector& vector, const Memory& memory, Executor& executor,
                  Spilling spilling = Spilling::never);
ir::Value loaded(const ir::Value& value, const Type& type, const Memory& memory, Executor& executor,
                 Spilling spilling = Spilling::never);

}  // namespace spotweld::runtime
