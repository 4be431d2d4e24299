#include "compiler/passes/fuse_siblings.h"

#include <algorithm>

#include "compiler/analysis/merges.h"
#include "compiler/analysis/uses.h"
#include "ir/build.h"
#include "ir/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;
using Bindings = std::vector<Binding>;

/// Loops that depend on no other of their stage, and the values that come before them.
struct Stage {
  Bindings values;
  std::vector<Bindings> groups;
  ExprMap<std::size_t> group_of_input;

  // Returns whether the loop joined others.
  bool add_loop(const Binding& binding) {
    const Exprs& inputs = whole_loop(binding.value)->inputs;
    const auto shared =
        std::ranges::find_if(inputs, [&](const Expr& input) { return group_of_input.contains(input); });
    const std::size_t group = shared == inputs.end() ? groups.size() : group_of_input.at(*shared);
    if (group == groups.size()) groups.emplace_back();
    groups[group].push_back(binding);
    for (const Expr& input : inputs) group_of_input.emplace(input, group);
    return groups[group].size() > 1;
  }
};

bool can_join(const Binding& binding, const Use& use) {
  const For* loop = whole_loop(binding.value);
  if (loop == nullptr) return false;
  // A vector that only loops read may yet fuse into them, and then never be stored.
  if (appending_loop(binding.value) != nullptr && use.count == use.as_loop_input && !use.from_lambda)
    return false;
  // A scan or a partition reads its input twice, and would make its siblings do so too.
  return std::ranges::none_of(builders_in(loop->builder.type()), [](const BuilderType& builder) {
    return builder.kind == BuilderKind::scan || builder.kind == BuilderKind::partition;
  });
}

Expr joint_loop(const Bindings& group) {
  Exprs builders;
  for (const Binding& member : group) builders.push_back(whole_loop(member.value)->builder);
  const Expr builder = tuple(std::move(builders));
  Exprs parameters = {variable("b", builder.type()), variable("i", ScalarKind::i64)};
  Exprs inputs;
  ExprMap<Expr> elements;
  Exprs bodies;
  for (const Binding& member : group) {
    const For& loop = *whole_loop(member.value);
    ExprMap<Expr> renamed = {{loop.builder_parameter(), parameters[0][bodies.size()]},
                             {loop.index(), parameters[1]}};
    for (std::size_t i = 0; i < loop.inputs.size(); ++i) {
      const auto [entry, is_new] = elements.emplace(loop.inputs[i], loop.element(i));
      if (is_new) {
        inputs.push_back(loop.inputs[i]);
        parameters.push_back(loop.element(i));
      }
      renamed.emplace(loop.element(i), entry->second);
    }
    bodies.push_back(substitute(loop.body.body, renamed));
  }
  return result(make(For{std::move(inputs), builder, {std::move(parameters), tuple(std::move(bodies))}}));
}

void append_group(const Bindings& group, Bindings& bindings) {
  if (group.size() == 1) return bindings.push_back(group[0]);
  const Expr loop = joint_loop(group);
  const Expr results = variable("results", loop.type());
  bindings.push_back({results, loop});
  for (std::size_t i = 0; i < group.size(); ++i) bindings.push_back({group[i].variable, results[i]});
}

Expr fuse_block(const Expr& expr, ExprMap<Use>& uses) {
  const Let& block = *expr.as<Let>();
  std::vector<Stage> stages;
  ExprMap<std::size_t> ready_at;
  bool joined = false;
  for (const Binding& binding : block.bindings) {
    std::size_t stage = 0;
    for (const Expr& variable : free_variables(binding.value)) stage = std::max(stage, ready_at[variable]);
    stages.resize(std::max(stages.size(), stage + 1));
    if (can_join(binding, uses[binding.variable])) {
      joined |= stages[stage++].add_loop(binding);
    } else {
      stages[stage].values.push_back(binding);
    }
    ready_at[binding.variable] = stage;
  }
  if (!joined) return expr;

  Bindings bindings;
  for (const Stage& stage : stages) {
    bindings.insert(bindings.end(), stage.values.begin(), stage.values.end());
    for (const Bindings& group : stage.groups) append_group(group, bindings);
  }
  return let(std::move(bindings), block.body);
}

Expr fuse_everywhere(const Expr& expr, ExprMap<Use>& uses) {
  if (!traits(expr).has_loop) return expr;
  const Expr fused = map_children(expr, [&](const Expr& child) { return fuse_everywhere(child, uses); });
  return fused.as<Let>() != nullptr ? fuse_block(fused, uses) : fused;
}

}  // namespace

Expr fuse_siblings(const Expr& program) {
  ExprMap<Use> uses = count_uses(program);
  return fuse_everywhere(program, uses);
}

}  // namespace spotweld::compiler
