#pragma once

#include "runtime/backend.h"

namespace spotweld::runtime {

/// `dictionary` with a direct table if its keys are integers that span a narrow range, and otherwise with a
/// hash table, which it may have already.
ir::Value with_index(Backend& backend, const ir::Value& dictionary, const Type& type);

}  // namespace spotweld::runtime
