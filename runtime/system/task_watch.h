#pragma once

#include "ir/interpreter/watch.h"

namespace spotweld::runtime {

/// The watch of the call that this thread works for, be it the caller or one that runs a task of `tasks_on`.
/// It is for code that may wait for long, and that is not handed a watch. Null if the call has none.
ir::Watch* task_watch();

}  // namespace spotweld::runtime
