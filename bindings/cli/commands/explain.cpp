#include "bindings/cli/inputs/load_program.h"
#include "bindings/cli/options/commands.h"
#include "bindings/cli/terminal/console.h"
#include "bindings/cli/terminal/phase_timer.h"

namespace spotweld::cli {

void execute(const ExplainCommand& command, const Context& context, PhaseTimer& timer) {
  const std::string text = load_program(command.program, context, timer).explain(command.stage);
  timer.enter(Phase::write);
  print(text);
}

}  // namespace spotweld::cli
