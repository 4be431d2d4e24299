#pragma once

// Stopping the compiler partway. All its work visits nodes, so each visit counts as a checkpoint.

#include <cstdint>
#include <functional>

namespace spotweld::ir {

/// Runs `work`, and calls `check` about once a millisecond while that visits nodes. What `check` throws
/// passes the handlers of `Error` in `work`, and reaches the caller.
void with_checkpoints(const std::function<void()>& check, const std::function<void()>& work);

void checkpoint();

}  // namespace spotweld::ir
