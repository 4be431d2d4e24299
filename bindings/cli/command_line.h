#pragma once

#include <optional>

#include <spotweld/options.h>

#include "commands.h"

namespace spotweld::cli {

struct Invocation {
  Command command;
  Options options;
  bool is_verbose = false;
};

/// Gives nothing if the arguments ask for help or the version, which it prints. Throws a `UsageError`.
[[nodiscard]] std::optional<Invocation> parse_command_line(int argc, const char* const* argv);

}  // namespace spotweld::cli
