#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/analysis/remarks.h"
#include "compiler/machine.h"
#include "ir/core/expr.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {

/// The names of the passes to run, or nothing for all of them. They run in the pipeline's own order.
using PassSelection = std::optional<std::vector<std::string>>;

/// Every pass's name, once. A selection may also hold the names of Weld's passes.
std::vector<std::string> pass_names();

/// A proof of bounds holds only where its lookup stands. These split a selection for code that is to be moved
/// after it is optimised.
PassSelection without_proofs(const PassSelection& selection);
PassSelection only_proofs(const PassSelection& selection);

/// Throws if a name is no pass's.
void check_pass_names(const PassSelection& selection);

/// Runs the passes on a verified program, and verifies what they make of it.
[[nodiscard]] ir::Lambda optimize(const ir::Lambda& program, const PassSelection& selection = {},
                                  Machine machine = Machine::cpu);

/// The same, with a pass of a test's own. It runs once, after the first round, whatever the selection.
[[nodiscard]] ir::Lambda optimize(const ir::Lambda& program, const PassSelection& selection,
                                  const ir::Rewrite& extra_pass);

struct Optimized {
  ir::Lambda program;
  Remarks remarks;
};

[[nodiscard]] Optimized optimize_with_remarks(const ir::Lambda& program, const PassSelection& selection,
                                              Machine machine = Machine::cpu);

}  // namespace spotweld::compiler
