#pragma once

// Reading columns from their sources, whole.

#include "ir/source.h"
#include "runtime/memory.h"

namespace spotweld::runtime {

/// Whether any column of it lies in a source.
bool has_source(const ir::Chunk& chunk);
bool has_source(const ir::Vector& vector);

/// `value` with each column that lies in a source read into `memory`, as a result column. Of nested vectors,
/// only the elements that their offsets span are read.
ir::Value loaded(const ir::Value& value, const Type& type, const Memory& memory, const ir::RunTasks& run);

}  // namespace spotweld::runtime
