#pragma once

#include <string>

#include "compiler/plan/plan.h"

namespace spotweld::compiler {

/// The plan as text for people: its steps, the strategy of each builder, and the body of each loop.
std::string to_text(const Plan& plan, const ir::Exprs& parameters);

}  // namespace spotweld::compiler
