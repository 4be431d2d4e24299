#pragma once

#include "runtime/executor.h"
#include "runtime/memory.h"

namespace spotweld::runtime::cpu {

/// See `Backend::hash_table`.
ir::Vector make_hash_table(const ir::Vector& hashes, const Memory& memory, Executor& executor);

}  // namespace spotweld::runtime::cpu
