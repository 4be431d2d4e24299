#include "commands.h"
#include "console.h"
#include "load_program.h"
#include "phase_timer.h"

namespace spotweld::cli {

void execute(const ExplainCommand& command, const Context& context, PhaseTimer& timer) {
  const std::string text = load_program(command.program, context, timer).explain(command.stage);
  timer.enter(Phase::write);
  print(text);
}

}  // namespace spotweld::cli
