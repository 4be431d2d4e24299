#pragma once

#include <optional>

#include "compiler/plan/plan.h"
#include "ir/interpreter/interpreter.h"

namespace spotweld::runtime {

/// `values` with the loop's inputs in the order that their sources read best, if they have such an order and
/// the loop gives the same in any. Its errors would then name the wrong positions.
std::optional<ir::Environment> with_inputs_reordered(const compiler::LoopStep& step,
                                                     const ir::Environment& values);

}  // namespace spotweld::runtime
