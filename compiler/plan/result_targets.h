#pragma once

#include <set>

#include "compiler/plan/plan.h"

namespace spotweld::compiler {

/// The builders whose outputs are, whole, parts of the plan's result.
std::set<const Target*> result_targets(const Plan& plan);

}  // namespace spotweld::compiler
