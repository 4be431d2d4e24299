#pragma once

#include <string>

#include <spotweld/context.h>
#include <spotweld/error.h>

#include "bindings/cli/options/commands.h"

namespace spotweld::cli {

/// A file that cannot be read is a `UsageError`.
[[nodiscard]] std::string text_of(const ProgramSource& source);

/// Whether an error from `compile` is the fault of the program's text.
[[nodiscard]] bool is_fault_in_program(const Error& error);

/// Reads, checks and plans a program. A fault in it is a `UsageError` that names its file.
[[nodiscard]] Program load_program(const ProgramSource& source, const Context& context, PhaseTimer& timer);

}  // namespace spotweld::cli
