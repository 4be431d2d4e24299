#include "compiler/analysis/remarks.h"

#include <algorithm>
#include <iterator>
#include <optional>

#include "compiler/analysis/fusion.h"
#include "compiler/analysis/merges.h"
#include "compiler/analysis/uses.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

/// Finds the value that stores a vector: a `result` or a `sort`, through any names and views.
class Origins {
 public:
  void note(const Let& block) {
    for (const auto& [variable, value] : block.bindings) values_.emplace(variable, value);
  }

  [[nodiscard]] Expr value_of(const Expr& expr) const {
    const auto named = values_.find(expr);
    return named == values_.end() ? expr : named->second;
  }

  [[nodiscard]] std::optional<Expr> store_of(const Expr& vector) const {
    const Expr value = value_of(vector);
    if (const auto* get = value.as<GetField>()) return store_of(get->structure);
    if (const auto* listed = value.as<Entries>()) return store_of(listed->dictionary);
    if (const auto* sliced = value.as<Slice>()) return store_of(sliced->vector);
    const bool is_store = value.as<Result>() != nullptr || value.as<Sort>() != nullptr;
    return is_store || traits(value).has_loop ? std::optional(value) : std::nullopt;
  }

 private:
  ExprMap<Expr> values_;
};

std::string_view why_stored(const Expr& value, const Expr& store, const Use& use, const For& consumer) {
  if (store.as<Sort>() != nullptr) return "it comes from a sort";
  if (store.as<Result>() == nullptr) return "it comes out of a branch, an iterate or a view";
  if (value.as<Slice>() != nullptr) return "only a slice of it is read";
  const BuilderType* builder = as_builder(store.as<Result>()->builder.type());
  if (builder != nullptr && builder->kind != BuilderKind::append)
    return "only an appender's values are final as they are merged";
  if (use.is_looked_up) return "it is also read by index";
  if (use.count > 1) return "it has several readers";
  if (builder == nullptr) return "its loop builds other results too";
  const For* producer = appending_loop(value);
  if (producer == nullptr) return "its builder goes through more than one loop or merge";
  if (use.from_lambda) return "it is made outside the branch or the function that this loop is in";
  return feeding_obstacle(*producer, consumer).value_or("the optimiser stopped before it came to it");
}

}  // namespace

LoopRemarks Remarks::of(const For& loop) const {
  const auto found = loops_.find(loop.index());
  return found == loops_.end() ? LoopRemarks() : found->second;
}

void Remarks::note_fusion(const For& whole, const For& part, FusedLoop::Kind kind, const Expr& result) {
  loops_[whole.index()].fused.push_back({kind, result.as<Variable>()->name});
  note_successor(whole, part);
}

void Remarks::note_successor(const For& next, const For& earlier) {
  if (next.index().is(earlier.index())) return;
  if (auto notes = loops_.extract(earlier.index()))
    std::ranges::move(notes.mapped().fused, std::back_inserter(loops_[next.index()].fused));
}

void Remarks::note_unfused(const Expr& program, bool was_fusion_on) {
  ExprMap<Use> uses = count_uses(program);
  Origins origins;
  for_each_node(program, [&](const Expr& expr) {
    if (const auto* block = expr.as<Let>()) origins.note(*block);
    const auto* loop = expr.as<For>();
    for (std::size_t i = 0; loop != nullptr && i < loop->inputs.size(); ++i) {
      const Expr& input = loop->inputs[i];
      const auto store = input.as<Range>() != nullptr ? std::nullopt : origins.store_of(input);
      if (!store) continue;
      loops_[loop->index()].unfused[i] = was_fusion_on
                                             ? why_stored(origins.value_of(input), *store, uses[input], *loop)
                                             : "the pass loop-fusion is off";
    }
  });
}

}  // namespace spotweld::compiler
