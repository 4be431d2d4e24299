#include "compiler/plan/final_loop.h"

#include <algorithm>

#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

bool reads_any(const Expr& host, const ExprSet& variables) {
  return std::ranges::any_of(free_variables(host), [&](const Expr& one) { return variables.contains(one); });
}

// Whether `host` only hands on one of `outputs`, or a field of one.
bool hands_on(const Expr& host, const ExprSet& outputs) {
  if (const auto* field = host.as<GetField>()) return hands_on(field->structure, outputs);
  if (const auto* check = host.as<Check>())
    return hands_on(check->value, outputs) && !reads_any(check->condition, outputs);
  return outputs.contains(host);
}

}  // namespace

std::optional<std::size_t> final_loop(const Plan& plan, Machine machine) {
  std::size_t end = plan.steps.size();
  while (end > 0 && std::holds_alternative<HostStep>(plan.steps[end - 1].action)) --end;
  const auto* loop = end == 0 ? nullptr : std::get_if<LoopStep>(&plan.steps[end - 1].action);
  if (loop == nullptr) return std::nullopt;
  const bool carries = machine == Machine::cpu && loop->targets[0].strategy == Strategy::scan;
  if (!loop->splits_by_rows() && !carries) return std::nullopt;

  ExprSet outputs = {plan.steps[end - 1].output};
  for (std::size_t i = end; i < plan.steps.size(); ++i) {
    const Expr& host = std::get<HostStep>(plan.steps[i].action).value;
    if (hands_on(host, outputs)) {
      outputs.insert(plan.steps[i].output);
    } else if (reads_any(host, outputs)) {
      return std::nullopt;
    }
  }
  return hands_on(plan.result, outputs) ? std::optional(end - 1) : std::nullopt;
}

}  // namespace spotweld::compiler
