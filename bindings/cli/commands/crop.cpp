#include <fmt/core.h>

#include <spotweld/dataset.h>

#include "bindings/cli/json/json_writer.h"
#include "bindings/cli/options/commands.h"
#include "bindings/cli/terminal/console.h"
#include "bindings/cli/terminal/phase_timer.h"

namespace spotweld::cli {

void execute(const CropCommand& command, const Context& context, PhaseTimer& timer) {
  const Dataset dataset = open_dataset(command.dataset);
  const AnyLazy ranges =
      dataset.section(command.section).get_document(command.document, command.begin, command.end);
  if (!dataset.metadata().num_ranges.contains(command.section))
    notify(fmt::format("this dataset has no {}, so no document has ranges there", command.section));

  timer.enter(Phase::run);
  const Value cropped = context.evaluate(ranges);

  timer.enter(Phase::write);
  print_json(cropped);
}

}  // namespace spotweld::cli
