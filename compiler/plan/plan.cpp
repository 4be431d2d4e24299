#include "compiler/plan/plan.h"

#include <algorithm>
#include <ranges>
#include <type_traits>

#include "compiler/analysis/merges.h"
#include "ir/core/build.h"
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

const char* operation_of_appending(const ir::For& loop) {
  if (ir::contains<ir::Find>(loop.body.body)) return "probe";
  const Merges merges = count_merges(loop)[0];
  if (merges.is_once())
    return ir::contains<ir::Lookup>(loop.body.body) && !traits(loop.body.body).has_loop ? "gather" : "map";
  return merges.most == 1 ? "filter" : "append";
}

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

Exprs variables_read_by(const Step& step) {
  return free_variables(tuple(std::visit([](const auto& action) { return operands(action); }, step.action)));
}

const char* operation_of(const Step& step) {
  return std::visit(
      []<class Action>(const Action& action) -> const char* {
        if constexpr (requires { operation_of(action); }) return operation_of(action);
        if constexpr (std::is_same_v<Action, SortStep> || std::is_same_v<Action, NumberSortStep>)
          return "sort";
        if constexpr (std::is_same_v<Action, IndexStep>) return "index";
        return std::is_same_v<Action, ProductStep> ? "matmul" : "";
      },
      step.action);
}

const char* operation_of(const LoopStep& step) {
  const Expr& body = step.loop.body.body;
  const Target& costliest = *std::ranges::max_element(step.targets, {}, &Target::strategy);
  // clang-format off
  switch (costliest.strategy) {
    case Strategy::reduce: return "reduce";
    case Strategy::store: return ir::contains<ir::Find>(body) ? "probe" : ir::contains<ir::Lookup>(body) ? "gather" : "map";
    case Strategy::append: return operation_of_appending(step.loop);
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
