#include <csignal>
#include <exception>
#include <new>

#include <spotweld/context.h>
#include <spotweld/error.h>

#include "command_line.h"
#include "console.h"
#include "phase_timer.h"
#include "usage_error.h"

namespace spotweld::cli {
namespace {

enum ExitStatus : std::uint8_t { kDone, kFailed, kBadCommand };

Context make_context(const Options& options) try { return Context(options); } catch (const Error& error) {
  if (error.code() != ErrorCode::invalid_value) throw;
  throw UsageError(error.what());
}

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
  notify("the system has no more memory to give");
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
