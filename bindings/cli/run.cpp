#include "arguments.h"
#include "commands.h"
#include "console.h"
#include "json_writer.h"
#include "load_program.h"
#include "phase_timer.h"

namespace spotweld::cli {

void execute(const RunCommand& command, const Context& context, PhaseTimer& timer) {
  const Program program = load_program(command.program, context, timer);

  timer.enter(Phase::read);
  const std::vector<Value> arguments = read_arguments(command.assignments, program.parameters(), context);

  timer.enter(Phase::run);
  Profile profile;
  const Value result = program.run({.profile = command.is_profiled ? &profile : nullptr}, arguments).front();

  timer.enter(Phase::write);
  print_json(result);
  if (command.is_profiled) print_aside(profile.to_string());
}

}  // namespace spotweld::cli
