#include "compiler/passes/fuse_siblings.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>
#include <vector>

#include "compiler/analysis/fusion.h"
#include "compiler/analysis/merges.h"
#include "compiler/analysis/same_value.h"
#include "compiler/analysis/sizes.h"
#include "compiler/analysis/uses.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;
using Bindings = std::vector<Binding>;

// Each read of a struct of builders costs the compiler as much as the struct is wide.
constexpr int kBuilderWeight = 16;

struct Group {
  Bindings loops;
  int weight = 0;
};

/// Loops that depend on no other of their stage, and the values that come before them.
struct Stage {
  Bindings values;
  std::vector<Group> groups;
  ValueMap<std::size_t> group_of_extent;

  // Returns whether the loop joined others.
  bool add_loop(const Binding& binding, const Exprs& extents) {
    const For& loop = *whole_loop(binding.value);
    const int added =
        std::max(weight(loop), kBuilderWeight * static_cast<int>(builders_in(loop.builder.type()).size()));
    const auto shared = std::ranges::find_if(extents, [&](const Expr& extent) {
      const auto found = group_of_extent.find(extent);
      return found != group_of_extent.end() && groups[found->second].weight + added <= kHeaviestFusedLoop;
    });
    const std::size_t group = shared == extents.end() ? groups.size() : group_of_extent.at(*shared);
    if (group == groups.size()) groups.emplace_back();
    groups[group].loops.push_back(binding);
    groups[group].weight += added;
    for (const Expr& extent : extents) group_of_extent.insert_or_assign(extent, group);
    return groups[group].loops.size() > 1;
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

class SiblingFusion {
 public:
  SiblingFusion(const Expr& program, Remarks& remarks) : uses_(count_uses(program)), remarks_(remarks) {}

  Expr rewrite(const Expr& expr) {
    if (!traits(expr).has_loop) return expr;
    if (const auto* block = expr.as<Let>()) {
      for (const auto& [variable, value] : block->bindings) {
        if (value.as<Length>() != nullptr) lengths_.emplace(variable, value);
      }
    }
    const Expr fused = map_children(expr, [this](const Expr& child) { return rewrite(child); });
    return fused.as<Let>() != nullptr ? fuse_block(fused) : fused;
  }

 private:
  // Loops that have one of these in common are of one length.
  [[nodiscard]] Exprs extents_of(const For& loop) const {
    Exprs extents = loop.inputs;
    for (Expr& extent : extents) {
      const auto named = counts_from_zero(extent) ? lengths_.find(extent.as<Range>()->end) : lengths_.end();
      if (named != lengths_.end()) extent = named->second.as<Length>()->vector;
    }
    return extents;
  }

  /// The stages in which a binding may run, with no more of them than the block needs.
  struct Slack {
    Exprs reads;
    Exprs extents;  ///< Empty unless it is a loop that can join others.
    std::size_t earliest = 0;
    std::size_t latest = 0;

    [[nodiscard]] std::size_t duration() const { return extents.empty() ? 0 : 1; }
  };

  std::vector<Slack> slacks_of(const Bindings& bindings) {
    std::vector<Slack> slacks;
    ExprMap<std::size_t> ready_at;
    std::size_t end = 0;
    for (const Binding& binding : bindings) {
      Slack& slack = slacks.emplace_back(Slack{free_variables(binding.value)});
      if (can_join(binding, uses_[binding.variable])) slack.extents = extents_of(*whole_loop(binding.value));
      for (const Expr& variable : slack.reads) slack.earliest = std::max(slack.earliest, ready_at[variable]);
      end = std::max(end, ready_at[binding.variable] = slack.earliest + slack.duration());
    }
    ExprMap<std::size_t> due_at;
    for (std::size_t i = bindings.size(); i-- > 0;) {
      Slack& slack = slacks[i];
      slack.latest = due_at.emplace(bindings[i].variable, end).first->second - slack.duration();
      for (const Expr& variable : slack.reads) {
        std::size_t& due = due_at.emplace(variable, end).first->second;
        due = std::min(due, slack.latest);
      }
    }
    return slacks;
  }

  // The fewest stages in which each extent must be read. Going from the last loop to the first, a loop adds
  // one only if it cannot wait for another.
  static ValueMap<std::set<std::size_t>> passes_of(std::vector<Slack> slacks) {
    std::ranges::sort(slacks, std::greater(), &Slack::earliest);
    ValueMap<std::set<std::size_t>> passes;
    for (const Slack& slack : slacks) {
      for (const Expr& extent : slack.extents) {
        std::set<std::size_t>& stages = passes[extent];
        if (stages.empty() || *stages.begin() > slack.latest) stages.insert(slack.earliest);
      }
    }
    return passes;
  }

  Expr fuse_block(const Expr& expr) {
    const Let& block = *expr.as<Let>();
    const std::vector<Slack> slacks = slacks_of(block.bindings);
    const ValueMap<std::set<std::size_t>> passes = passes_of(slacks);
    std::vector<Stage> stages;
    ExprMap<std::size_t> ready_at;
    bool joined = false;
    for (std::size_t i = 0; i < slacks.size(); ++i) {
      const Binding& binding = block.bindings[i];
      const Slack& slack = slacks[i];
      std::size_t stage = 0;
      for (const Expr& variable : slack.reads) stage = std::max(stage, ready_at[variable]);
      if (!slack.extents.empty()) {
        const std::set<std::size_t>& wanted = passes.at(slack.extents[0]);
        const auto next = wanted.lower_bound(stage);
        if (next != wanted.end() && *next <= slack.latest) stage = *next;
      }
      stages.resize(std::max(stages.size(), stage + 1));
      if (slack.extents.empty()) {
        stages[stage].values.push_back(binding);
      } else {
        joined |= stages[stage].add_loop(binding, slack.extents);
      }
      ready_at[binding.variable] = stage + slack.duration();
    }
    if (!joined) return expr;

    Bindings bindings;
    for (const Stage& stage : stages) {
      bindings.insert(bindings.end(), stage.values.begin(), stage.values.end());
      for (const Group& group : stage.groups) append_group(group.loops, bindings);
    }
    return let(std::move(bindings), block.body);
  }

  void append_group(const Bindings& group, Bindings& bindings) {
    if (group.size() == 1) return bindings.push_back(group[0]);
    const Expr loop = joint_loop(group);
    const Expr results = variable("results", loop.type());
    bindings.push_back({results, loop});
    remarks_.note_successor(*whole_loop(loop), *whole_loop(group[0].value));
    for (std::size_t i = 0; i < group.size(); ++i) {
      const auto& [variable, value] = group[i];
      bindings.push_back({variable, results[i]});
      if (i > 0)
        remarks_.note_fusion(*whole_loop(loop), *whole_loop(value), FusedLoop::Kind::sibling, variable);
    }
  }

  ExprMap<Use> uses_;
  Remarks& remarks_;
  ExprMap<Expr> lengths_;
};

}  // namespace

Expr fuse_siblings(const Expr& program, Remarks& remarks) {
  return SiblingFusion(program, remarks).rewrite(program);
}

}  // namespace spotweld::compiler
