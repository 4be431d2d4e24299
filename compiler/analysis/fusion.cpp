#include "compiler/analysis/fusion.h"

#include <algorithm>

#include "compiler/analysis/merges.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {

using namespace ir;

// A loop that builds a vector in each iteration is a series of small loops, which LLVM takes one at a time.
// Storing what it gives also costs far more than storing a number does.
constexpr int kRowLoopDiscount = 8;

int weight(const For& loop) {
  int operations = static_cast<int>(loop.inputs.size()) - 1;
  bool builds_vectors = false;
  for_each_node(loop.body.body, [&](const Expr& node) {
    builds_vectors |=
        node.as<NewBuilder>() != nullptr && as_builder(node.type())->kind == BuilderKind::append;
    const bool is_free = is_atom(node) || node.as<Let>() != nullptr || node.as<Merge>() != nullptr ||
                         node.as<GetField>() != nullptr || node.as<MakeStruct>() != nullptr;
    operations += is_free ? 0 : 1;
  });
  return std::max(builds_vectors ? operations / kRowLoopDiscount : operations, 1);
}

bool binds_builder(const Let& block) {
  return std::ranges::any_of(block.bindings,
                             [](const Binding& each) { return holds_builder(each.value.type()); });
}

std::optional<Expr> merged_value(const Expr& body) {
  if (const auto* merge = body.as<Merge>()) {
    return merge->builder.as<Variable>() != nullptr ? std::optional(merge->value) : std::nullopt;
  }
  if (const auto* block = body.as<Let>(); block != nullptr && !binds_builder(*block)) {
    if (const auto value = merged_value(block->body)) return let(block->bindings, *value);
  }
  if (const auto* branch = body.as<If>()) {
    const auto on_true = merged_value(branch->on_true.body);
    const auto on_false = on_true ? merged_value(branch->on_false.body) : std::nullopt;
    if (on_false) return if_else(branch->condition, *on_true, *on_false);
  }
  return std::nullopt;
}

std::optional<std::string_view> feeding_obstacle(const For& producer, const For& consumer) {
  if (weight(producer) + weight(consumer) > kHeaviestFusedLoop) return "the fused loop would be too large";
  if (consumer.inputs.size() > 1)
    return "it is zipped, and its loop does not merge one value for each element";
  if (mentions(consumer.body.body, consumer.index()))
    return "this loop reads its index, which a filter or a flatten renumbers";
  const Merges merges = count_merges(producer)[0];
  if (merges.sites != 1) return "its loop does not merge in exactly one place";
  if (merges.most > 1 && traits(consumer.body.body).has_check)
    return "a failed check would name the position of a whole vector";
  return std::nullopt;
}

}  // namespace spotweld::compiler
