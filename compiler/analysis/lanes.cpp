#include "compiler/analysis/lanes.h"

#include <algorithm>

#include "compiler/analysis/merges.h"
#include "ir/core/arrays.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

constexpr std::string_view kWalksKeys = "its keys hold vectors";

// A CPU's lanes take strings a word at a time.
bool fits_lanes(const Type& type, Machine machine) {
  return machine == Machine::cpu ? holds_only_bytes(type) : is_flat(type);
}

bool walks_key(const Expr& expr, Machine machine) {
  if (const auto* hashed = expr.as<Hash>()) return !fits_lanes(hashed->key.type(), machine);
  return expr.as<Find>() != nullptr && !fits_lanes(expr.as<Find>()->key.type(), machine);
}

// Lanes would have to gather each element, and wait for the longest vector.
bool walks_own_vector(const Expr& expr, const ExprSet& outside) {
  const auto is_own = [&](const Expr& vector) { return !reads_only(vector, outside); };
  if (const auto* inner = expr.as<For>()) return std::ranges::any_of(inner->inputs, is_own);
  if (const auto* bytewise = expr.as<Bytewise>()) return bytewise->op == ByteOp::find;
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

bool holds_only_bytes(const Type& type) {
  if (type.is_vector()) return type.element() == ScalarKind::u8 || type.element() == ScalarKind::i8;
  return type.is_scalar() || (type.is_structure() && std::ranges::all_of(type.fields(), holds_only_bytes));
}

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
    if (walks_key(expr, machine)) obstacle = kWalksKeys;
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
    // Only flat values can wait for the lanes that merge in another place.
    const auto fits = [&](const Type& type) {
      return merges[i].sites == 1 ? fits_lanes(type, machine) : is_flat(type);
    };
    if (!fits(builders[i].value)) return "it appends vectors";
    if (!fits(builders[i].key)) return kWalksKeys;
  }
  return std::nullopt;
}

}  // namespace spotweld::compiler
