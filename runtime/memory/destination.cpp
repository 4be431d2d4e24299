#include "runtime/memory/destination.h"

#include "compiler/analysis/result_parts.h"

namespace spotweld::runtime {

Destinations share_out(const compiler::Plan& plan, const Destination& destination) {
  if (destination.columns.empty()) return {};
  ir::ExprMap<ir::Expr> definitions;
  ir::ExprMap<const compiler::LoopStep*> loops;
  for (const compiler::Step& step : plan.steps) {
    if (const auto* host = std::get_if<compiler::HostStep>(&step.action))
      definitions.emplace(step.output, host->value);
    if (const auto* loop = std::get_if<compiler::LoopStep>(&step.action)) loops.emplace(step.output, loop);
  }
  Destinations shares;
  for (const auto& [origin, path, first_column] :
       compiler::result_parts(plan.result, std::move(definitions))) {
    const auto loop = loops.find(origin);
    if (loop == loops.end() || path.size() != 1) continue;
    shares.emplace(&loop->second->targets[path[0]], Destination{destination.columns.subspan(first_column),
                                                                destination.capacity, Spilling::never});
  }
  return shares;
}

}  // namespace spotweld::runtime
