#pragma once

// Copying vectors into one piece. The copies are generated loops like any other.

#include "runtime/pipeline/backend.h"

namespace spotweld::runtime {

/// `value` with each of its vectors in one chunk, as random access needs.
ir::Value unchunked(Backend& backend, const ir::Value& value, const Type& type);

/// `value` with each of its vectors fit to hand out: packed, and in memory that no caller has lent.
ir::Value as_result(Backend& backend, const ir::Value& value, const Type& type,
                    Spilling spilling = Spilling::never);

}  // namespace spotweld::runtime
