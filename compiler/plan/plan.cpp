#include "compiler/plan/plan.h"

#include <algorithm>
#include <ranges>

#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using ir::Expr;
using ir::Exprs;

Exprs operands(const HostStep& step) { return {step.value}; }
Exprs operands(const ChainStep& step) { return {step.first, step.second}; }
Exprs operands(const FieldStep& step) { return {step.vector}; }
Exprs operands(const PackStep& step) { return {step.vector}; }
Exprs operands(const SegmentsStep& step) { return {step.offsets, step.values}; }
Exprs operands(const IndexStep& step) { return {step.dictionary}; }
Exprs operands(const BranchStep& step) {
  return {step.condition, step.on_true->result, step.on_false->result};
}
Exprs operands(const SortStep& step) { return {step.length, step.whole->result, step.in_parallel->result}; }
Exprs operands(const ProductStep& step) { return {step.product, step.loops->result}; }
Exprs operands(const NumberSortStep& step) { return {step.numbers}; }
Exprs operands(const RepeatStep& step) { return {step.initial, step.body->result}; }

void visit_with_inner(const Step& step, const std::function<void(const Step&)>& visit) {
  visit(step);
  if (const auto* repeat = std::get_if<RepeatStep>(&step.action)) for_each_step(*repeat->body, visit);
  if (const auto* product = std::get_if<ProductStep>(&step.action)) for_each_step(*product->loops, visit);
  if (const auto* sort = std::get_if<SortStep>(&step.action)) {
    if (sort->by_numbers) for_each_step(*sort->by_numbers, visit);
    for_each_step(*sort->whole, visit);
    for_each_step(*sort->in_parallel, visit);
  }
  if (const auto* branch = std::get_if<BranchStep>(&step.action)) {
    for_each_step(*branch->on_true, visit);
    for_each_step(*branch->on_false, visit);
  }
}

}  // namespace

Exprs operands(const TaskStep& step) { return step.captures.values; }

Exprs operands(const LoopStep& step) {
  Exprs all = step.captures.values;
  all.insert(all.end(), step.loop.inputs.begin(), step.loop.inputs.end());
  all.push_back(step.length);
  if (step.inner_work) all.push_back(*step.inner_work);
  for (const Target& target : step.targets) {
    if (target.operand) all.push_back(*target.operand);
  }
  return all;
}

Type Target::output() const {
  const bool is_listed = strategy == Strategy::store || strategy == Strategy::append;
  return is_listed ? Type::vector(builder.merged()) : builder.result();
}

bool LoopStep::is_replayed() const {
  return targets[0].strategy == Strategy::scan || targets[0].strategy == Strategy::partition;
}

bool LoopStep::splits_by_rows() const {
  return std::ranges::all_of(targets,
                             [](const Target& target) { return target.strategy <= Strategy::append; });
}

const char* operation_of(const LoopStep& step) {
  const Target& costliest = *std::ranges::max_element(step.targets, {}, &Target::strategy);
  // clang-format off
  switch (costliest.strategy) {
    case Strategy::reduce: return "reduce";
    case Strategy::store: return "map";
    case Strategy::append: return "append";
    case Strategy::scan: return "scan";
    case Strategy::copies: return "scatter";
    case Strategy::hash: return costliest.is_probed ? "index" : "group-by";
    case Strategy::partition: break;
  }
  // clang-format on
  return "partition";
}

void mark_lifetimes(Plan& plan) {
  ir::ExprSet unseen;
  for (const Step& step : plan.steps) {
    if (!ir::is_flat(step.output.type())) unseen.insert(step.output);
  }
  for (const Expr& variable : free_variables(plan.result)) unseen.erase(variable);
  for (Step& last : std::views::reverse(plan.steps)) {
    const auto see = [&](const Expr& variable) {
      if (unseen.erase(variable) != 0) last.released.push_back(variable);
    };
    see(last.output);
    visit_with_inner(last, [&](const Step& step) {
      for (const Expr& operand :
           std::visit([](const auto& action) { return operands(action); }, step.action)) {
        for (const Expr& variable : free_variables(operand)) see(variable);
      }
    });
  }
}

void for_each_step(const Plan& plan, const std::function<void(const Step&)>& visit) {
  for (const Step& step : plan.steps) visit_with_inner(step, visit);
}

}  // namespace spotweld::compiler
