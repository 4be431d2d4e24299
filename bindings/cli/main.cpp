#include <csignal>
#include <exception>
#include <new>

#include <spotweld/context.h>

#include "bindings/cli/options/command_line.h"
#include "bindings/cli/options/option_values.h"
#include "bindings/cli/terminal/console.h"
#include "bindings/cli/terminal/phase_timer.h"
#include "bindings/cli/terminal/usage_error.h"

namespace spotweld::cli {
namespace {

enum ExitStatus : std::uint8_t { kDone, kFailed, kBadCommand };

void carry_out(const Invocation& invocation) {
  const Context context = make_context(invocation.options);
  PhaseTimer timer(context);
  std::visit([&](const auto& command) { execute(command, context, timer); }, invocation.command);
  if (invocation.is_verbose) timer.report();
}

ExitStatus exit_status_of(int argc, const char* const* argv) try {
  if (const auto invocation = parse_command_line(argc, argv)) carry_out(*invocation);
  return kDone;
} catch (const UsageError& error) {
  notify(error.what());
  return kBadCommand;
} catch (const std::bad_alloc&) {
  notify(kNoMemory);
  return kFailed;
} catch (const std::exception& error) {
  notify(error.what());
  return kFailed;
}

}  // namespace
}  // namespace spotweld::cli

int main(int argc, char** argv) {
  // These would end the process in mid-write. Ignored, they make the write fail like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return spotweld::cli::exit_status_of(argc, argv);
}
