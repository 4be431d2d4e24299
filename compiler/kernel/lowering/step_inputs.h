#pragma once

// What the kernels of a step begin with, on every target.

#include "compiler/kernel/lowering/expressions.h"
#include "compiler/kernel/lowering/lower.h"

namespace spotweld::compiler::kernel {

/// Whether that sweep of the loop runs its `check` nodes.
bool runs_checks(const LoopStep& step, Sweep sweep);

void bind_captures(ExpressionLowering& lowering, ArgumentReader& arguments, const Captures& captures);

/// One for each input of the loop. Those that are stored come from `arguments`.
std::vector<ExpressionLowering::LoopInput> read_loop_inputs(ExpressionLowering& lowering,
                                                            ArgumentReader& arguments, const ir::For& loop);

}  // namespace spotweld::compiler::kernel
