#include <spotweld/npy.h>

#include "bindings/cli/inputs/arguments.h"
#include "bindings/cli/inputs/load_program.h"
#include "bindings/cli/json/json_writer.h"
#include "bindings/cli/options/commands.h"
#include "bindings/cli/options/output_path.h"
#include "bindings/cli/terminal/console.h"
#include "bindings/cli/terminal/phase_timer.h"

namespace spotweld::cli {
namespace {

std::vector<std::optional<std::string>> files_read_by(const RunCommand& command) {
  std::vector<std::optional<std::string>> files = {command.program.file};
  for (const std::string& assignment : command.assignments) {
    const std::string value = assignment.substr(assignment.find('=') + 1);
    if (value.starts_with('@')) files.emplace_back(value.substr(1));
  }
  return files;
}

}  // namespace

void execute(const RunCommand& command, const Context& context, PhaseTimer& timer) {
  if (command.output) check_output(*command.output, ".npy", files_read_by(command));
  const Program program = load_program(command.program, context, timer);

  timer.enter(Phase::read);
  const std::vector<Value> arguments = read_arguments(command.assignments, program.parameters(), context);

  timer.enter(Phase::run);
  Profile profile;
  const Value result = program.run({.profile = command.is_profiled ? &profile : nullptr}, arguments).front();

  timer.enter(Phase::write);
  command.output ? save_npy(*command.output, AnyLazy(result), context) : print_json(result);
  if (command.is_profiled) print_aside(profile.to_string());
}

}  // namespace spotweld::cli
