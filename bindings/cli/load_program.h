#pragma once

#include <spotweld/context.h>

#include "commands.h"

namespace spotweld::cli {

/// Reads, checks and plans a program. A fault in it is a `UsageError` that names its file.
[[nodiscard]] Program load_program(const ProgramSource& source, const Context& context, PhaseTimer& timer);

}  // namespace spotweld::cli
