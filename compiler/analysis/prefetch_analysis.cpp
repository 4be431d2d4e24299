#include "compiler/analysis/prefetch_analysis.h"

#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

constexpr int kMostNodes = 64;

bool is_quick(const Expr& expr) {
  if (const auto* unary = expr.as<Unary>()) return !is_transcendental(unary->op);
  if (const auto* binary = expr.as<Binary>())
    return !is_transcendental(binary->op) && !is_division(binary->op);
  if (const auto* hashed = expr.as<Hash>()) return is_flat(hashed->key.type());
  return expr.as<Literal>() != nullptr || expr.as<Cast>() != nullptr || expr.as<Bitcast>() != nullptr ||
         expr.as<GetField>() != nullptr || expr.as<MakeStruct>() != nullptr || expr.as<Length>() != nullptr ||
         expr.as<If>() != nullptr;
}

}  // namespace

PrefetchAnalysis::PrefetchAnalysis(const For& loop, const For* inner) {
  const Exprs captured = free_variables(loop.body);
  known_ = outside_ = ExprSet(captured.begin(), captured.end());
  for (const For* each : {&loop, inner}) {
    if (each != nullptr) known_.insert(each->body.parameters.begin() + 1, each->body.parameters.end());
  }
  for_each_node(loop.body.body, [&](const Expr& expr) {
    if (expr.as<Let>() == nullptr) return;
    for (const auto& [variable, value] : expr.as<Let>()->bindings) definitions_.emplace(variable, value);
  });
}

std::optional<Expr> PrefetchAnalysis::prefetch_operand(const Expr& expr) const {
  int budget = kMostNodes;
  Expr whole = expanded(expr, budget);
  return budget < 0 ? std::nullopt : std::optional(std::move(whole));
}

bool PrefetchAnalysis::is_outside(const Expr& expr) const {
  const auto* get = expr.as<GetField>();
  return get != nullptr ? is_outside(get->structure) : outside_.contains(expr);
}

// What cannot be prefetch_operand uses up the budget.
Expr PrefetchAnalysis::expanded(const Expr& expr, int& budget) const {
  if (--budget < 0 || known_.contains(expr)) return expr;
  if (const auto named = definitions_.find(expr); named != definitions_.end())
    return expanded(named->second, budget);
  if (const auto* let = expr.as<Let>()) return expanded(let->body, budget);
  if (const auto* checked = expr.as<Check>()) return expanded(checked->value, budget);
  if (is_quick(expr)) return map_children(expr, [&](const Expr& child) { return expanded(child, budget); });
  budget = -1;
  return expr;
}

}  // namespace spotweld::compiler
