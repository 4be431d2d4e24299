#pragma once

#include <optional>

#include "compiler/plan/plan.h"
#include "ir/data/source.h"
#include "ir/interpreter/interpreter.h"

namespace spotweld::runtime {

struct Reordering {
  ir::Environment values;
  std::shared_ptr<const ir::Source> order;  ///< As a `Frame` has it.
};

/// `values` with the loop's inputs in the order that their sources read best, if they have such an order and
/// the loop gives the same in any. Its errors may then name the wrong positions.
std::optional<Reordering> with_inputs_reordered(const compiler::LoopStep& step, const ir::Environment& values,
                                                compiler::Machine machine);

}  // namespace spotweld::runtime
