#pragma once

#include "compiler/batch/batch_inputs.h"
#include "compiler/passes/pipeline.h"
#include "compiler/plan/plan.h"

namespace spotweld::compiler {

/// `program`, the `rest` of a `Staged`, as a function of `BatchInputs::all`, and then of the selection if it
/// takes one.
ir::Lambda over_stored_columns(const ir::Lambda& program, const Encoding& encoding, bool is_selected);

/// Plans such a function, once it is optimised, as one task. Each of `rows` has an element for each row that
/// counts. Where a loop over one of them gives columns of the result, the task is given their memory.
Plan make_batch_plan(const ir::Lambda& program, std::span<const ir::Expr> rows);

}  // namespace spotweld::compiler
