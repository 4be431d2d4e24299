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

/// Whether a column lies in blocks of more than `most_bytes`, though `loaded` could read it in shorter ones.
bool has_long_blocks(const ir::Vector& vector, std::int64_t most_bytes);

}  // namespace spotweld::runtime
