#include "compiler/kernel/lowering/step_inputs.h"

#include "ir/core/traverse.h"

namespace spotweld::compiler::kernel {

void bind_captures(ExpressionLowering& lowering, ArgumentReader& arguments, const Captures& captures) {
  for (const ir::Expr& variable : captures.variables)
    lowering.bind(variable, arguments.read(variable.type()));
}

// The second run of a replayed loop makes every check, so the first needs none, unless one may be what keeps
// an inner loop short, or guards a function of the host's.
bool runs_checks(const LoopStep& step, Sweep sweep) {
  return sweep != Sweep::count || traits(step.loop.body.body).has_loop ||
         ir::contains<ir::Extern>(step.loop.body.body);
}

std::vector<ExpressionLowering::LoopInput> read_loop_inputs(ExpressionLowering& lowering,
                                                            ArgumentReader& arguments, const ir::For& loop) {
  std::vector<ExpressionLowering::LoopInput> sources;
  for (const ir::Expr& input : loop.inputs) {
    const auto* range = input.as<ir::Range>();
    sources.push_back(range != nullptr ? lowering.range_input(*range)
                                       : ExpressionLowering::LoopInput{arguments.read(input.type()).storage});
  }
  return sources;
}

}  // namespace spotweld::compiler::kernel
