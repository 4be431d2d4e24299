#pragma once

#include <optional>

#include <spotweld/settings.h>

#include "bindings/cli/options/commands.h"

namespace spotweld::cli {

struct Invocation {
  Command command;
  Options options;  ///< With the settings applied.
  Settings settings;
  bool is_verbose = false;
};

/// Gives nothing if the arguments ask for help or the version, which it prints. Throws a `UsageError`.
[[nodiscard]] std::optional<Invocation> parse_command_line(int argc, const char* const* argv);

}  // namespace spotweld::cli
