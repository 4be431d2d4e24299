#include "compiler/analysis/lanes.h"

#include <algorithm>

#include "compiler/analysis/merges.h"
#include "ir/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

bool allocates(const Expr& expr) {
  if (const auto* fresh = expr.as<NewBuilder>()) return as_builder(fresh->type)->kind != BuilderKind::reduce;
  return expr.as<Sort>() != nullptr || expr.as<MakeVector>() != nullptr;
}

}  // namespace

std::optional<std::string_view> lane_obstacle(const For& loop) {
  const Exprs captured = free_variables(loop.body);
  const ExprSet outside(captured.begin(), captured.end());
  const auto is_steady = [&](const Expr& input) { return reads_only(input, outside); };
  std::optional<std::string_view> obstacle;
  for_each_node(loop.body.body, [&](const Expr& expr) {
    if (obstacle) return;
    if (allocates(expr)) obstacle = "each iteration builds a vector or a dictionary";
    const auto* inner = expr.as<For>();
    if (inner != nullptr && !std::ranges::all_of(inner->inputs, is_steady)) {
      obstacle = "each iteration loops over a vector of its own";
    }
  });
  if (obstacle) return obstacle;

  const std::vector<BuilderType> builders = builders_in(loop.builder.type());
  const std::vector<Merges> merges = count_merges(loop);
  for (std::size_t i = 0; i < builders.size(); ++i) {
    if (builders[i].kind == BuilderKind::reduce || merges[i].most == 0) continue;
    if (merges[i].most > 1) return "an iteration may merge several values, whose order must hold";
    if (!is_flat(builders[i].value)) return "it appends vectors";
  }
  return std::nullopt;
}

std::vector<Find> foreseeable_probes(const For& loop) {
  const Exprs captured = free_variables(loop.body);
  const ExprSet outside(captured.begin(), captured.end());
  ExprSet foreseeable = outside;
  foreseeable.insert(loop.body.parameters.begin() + 1, loop.body.parameters.end());
  std::vector<Find> probes;
  for_each_node(loop.body.body, [&](const Expr& expr) {
    const auto* probe = expr.as<Find>();
    if (probe == nullptr || !outside.contains(probe->dictionary) || !reads_only(probe->key, foreseeable))
      return;
    const Traits& key = traits(probe->key);
    if (!key.may_fail && !key.has_loop && !contains<Find>(probe->key)) probes.push_back(*probe);
  });
  return probes;
}

}  // namespace spotweld::compiler
