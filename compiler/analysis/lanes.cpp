#include "compiler/analysis/lanes.h"

#include <algorithm>

#include "compiler/analysis/merges.h"
#include "ir/core/arrays.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

constexpr std::string_view kWalksKeys = "its keys hold vectors";

bool walks_key(const Expr& expr) {
  if (const auto* hashed = expr.as<Hash>()) return !is_flat(hashed->key.type());
  return expr.as<Find>() != nullptr && !is_flat(expr.as<Find>()->key.type());
}

// Lanes would have to gather each element, and wait for the longest vector.
bool walks_own_vector(const Expr& expr, const ExprSet& outside) {
  const auto is_own = [&](const Expr& vector) { return !reads_only(vector, outside); };
  if (const auto* inner = expr.as<For>()) return std::ranges::any_of(inner->inputs, is_own);
  bool found = false;
  if (const auto* inner = expr.as<Iterate>()) {
    for_each_node(inner->step.body, [&](const Expr& node) {
      found |= node.as<Lookup>() != nullptr && is_own(node.as<Lookup>()->vector);
    });
  }
  return found;
}

bool allocates(const Expr& expr) {
  if (const auto* fresh = expr.as<NewBuilder>()) return as_builder(fresh->type)->kind != BuilderKind::reduce;
  return expr.as<Sort>() != nullptr || expr.as<MakeVector>() != nullptr || expr.as<MatMul>() != nullptr;
}

}  // namespace

int interleaved_merges(const For& loop) {
  const BuilderType* builder = as_builder(loop.builder.type());
  if (builder == nullptr || builder->kind != BuilderKind::append || !builder->value.is_scalar()) return 0;
  const Expr* chain = &loop.body.body;
  while (const auto* block = chain->as<Let>()) chain = &block->body;
  int count = 0;
  for (; chain->as<Merge>() != nullptr; ++count) chain = &chain->as<Merge>()->builder;
  return chain->is(loop.builder_parameter()) && count > 1 && count <= kLongestShortAxis ? count : 0;
}

std::optional<std::string_view> lane_obstacle(const For& loop, Machine machine) {
  const Exprs captured = free_variables(loop.body);
  const ExprSet outside(captured.begin(), captured.end());
  std::optional<std::string_view> obstacle;
  for_each_node(loop.body.body, [&](const Expr& expr) {
    if (obstacle) return;
    if (allocates(expr)) obstacle = "each iteration builds a vector or a dictionary";
    if (walks_own_vector(expr, outside)) obstacle = "each iteration loops over a vector of its own";
    if (walks_key(expr)) obstacle = kWalksKeys;
    if (expr.as<Extern>() != nullptr) obstacle = "it calls a function of the host's";
  });
  if (obstacle || (machine == Machine::cpu && interleaved_merges(loop) > 0)) return obstacle;

  const std::vector<BuilderType> builders = builders_in(loop.builder.type());
  const std::vector<Merges> merges = count_merges(loop);
  for (std::size_t i = 0; i < builders.size(); ++i) {
    const bool is_unordered =
        builders[i].kind == BuilderKind::reduce && builders[i].combiner.is_commutative();
    if (is_unordered || merges[i].most == 0) continue;
    if (merges[i].most > 1) return "an iteration may merge several values, whose order must hold";
    if (!is_flat(builders[i].value)) return "it appends vectors";
    if (!is_flat(builders[i].key)) return kWalksKeys;
  }
  return std::nullopt;
}

}  // namespace spotweld::compiler
