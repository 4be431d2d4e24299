#pragma once

#include <optional>

#include "compiler/plan/plan.h"

namespace spotweld::compiler {

/// The position of the loop whose output is the plan's result, a vector, if running the loop on some of its
/// rows and then the steps after it, which are all the host's, gives that part of the result. A CPU's scan
/// does so if it is given the total of the rows before.
std::optional<std::size_t> final_loop(const Plan& plan, Machine machine);

}  // namespace spotweld::compiler
