#pragma once

#include <string>
#include <vector>

#include "compiler/analysis/remarks.h"
#include "compiler/plan/plan.h"

namespace spotweld::compiler {

/// The plan as text for people: its steps, the strategy of each builder, and for each loop its body, its
/// lanes, and what the optimiser has to say of it. For a GPU, it also says which steps only the CPU can run.
std::string to_text(const Plan& plan, const ir::Exprs& parameters, const Remarks& remarks = {},
                    Machine machine = Machine::cpu);

/// The line that opens a step in that text, which reads "name = action".
struct StepHeading {
  const Step* step = nullptr;
  int depth = 0;
  std::string name;
  std::string action;
};

/// One for each step, those of inner plans included, in order.
std::vector<StepHeading> step_headings(const Plan& plan, const ir::Exprs& parameters);

}  // namespace spotweld::compiler
