#include "compiler/analysis/runs.h"

#include <algorithm>

#include "compiler/analysis/merges.h"
#include "compiler/analysis/sizes.h"
#include "ir/core/arrays.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

// The others set up more for each lane loop than a run could pay for.
bool suits_runs(const BuilderType& builder) {
  return builder.kind == BuilderKind::append || builder.kind == BuilderKind::reduce ||
         builder.kind == BuilderKind::indexed || builder.kind == BuilderKind::scan;
}

}  // namespace

Runs::Runs(const For& loop) {
  const std::vector<BuilderType> builders = builders_in(loop.builder.type());
  keys_.resize(builders.size());
  if (!std::ranges::all_of(builders, suits_runs)) return;
  for (const Expr& variable : free_variables(loop.body)) {
    if (variable.type().is_scalar()) kinds_.emplace(variable, Kind::fixed);
  }
  kinds_.emplace(loop.index(), Kind::stepping);
  for (std::size_t i = 0; i < loop.inputs.size(); ++i) {
    if (!counts_from_zero(loop.inputs[i])) continue;
    kinds_.emplace(loop.element(i), Kind::stepping);
    definitions_.emplace(loop.element(i), loop.index());
  }
  visit(loop.body.body);
  if (cuts_.empty()) return;
  const std::vector<Merges> merges = count_merges(loop);
  const Binary& first = *cuts_[0].as<Binary>();
  bool is_unordered = true;
  for (std::size_t i = 0; i < builders.size(); ++i) {
    is_unordered &= builders[i].kind == BuilderKind::append
                        ? merges[i].is_once() && is_flat(builders[i].value)
                        : builders[i].kind == BuilderKind::reduce && builders[i].combiner.is_commutative();
  }
  if (reads_columns_ && is_unordered && is_division(first.op) && first.left.is(loop.index()) &&
      is_atom(first.right) && definition(first.right) == nullptr && !first.right.is(loop.index()))
    tiled_row_ = first.right;
  for (std::size_t i = 0; i < builders.size(); ++i) {
    if (builders[i].kind != BuilderKind::indexed || !builders[i].combiner.is_commutative() ||
        !merges[i].is_once() || merges[i].sites != 1)
      continue;
    const Expr& pair = merges[i].site->as<Merge>()->value;
    const auto* written = (definition(pair) != nullptr ? *definition(pair) : pair).as<MakeStruct>();
    if (written != nullptr && kind_of(written->values[0]) == Kind::fixed) keys_[i] = written->values[0];
  }
}

Runs::Kind Runs::kind_of(const Expr& node) const {
  if (node.as<Literal>() != nullptr) return Kind::fixed;
  const auto found = kinds_.find(node);
  return found == kinds_.end() ? Kind::varying : found->second;
}

const Expr* Runs::definition(const Expr& variable) const {
  const auto found = definitions_.find(variable);
  return found == definitions_.end() ? nullptr : &found->second;
}

Runs::Kind Runs::visit(const Expr& expr) {
  if (is_atom(expr) || kinds_.contains(expr)) return kind_of(expr);
  if (const auto* block = expr.as<Let>()) {
    for (const auto& [variable, value] : block->bindings) {
      kinds_.emplace(variable, visit(value));
      definitions_.emplace(variable, value);
    }
    visit(block->body);
    return Kind::varying;
  }
  if (const auto* binary = expr.as<Binary>()) return kinds_[expr] = visit(expr, *binary);
  for_each_child(expr, [this](const Expr& child) { visit(child); });
  if (const auto* read = expr.as<Lookup>()) reads_columns_ |= kind_of(read->index) == Kind::striding;
  return Kind::varying;
}

Runs::Kind Runs::visit(const Expr& expr, const Binary& node) {
  const Kind left = visit(node.left);
  const Kind right = visit(node.right);
  if (left == Kind::varying || right == Kind::varying || node.left.type() != ScalarKind::i64)
    return Kind::varying;
  if (left == Kind::striding || right == Kind::striding)
    return node.op == BinaryOp::add && (left == Kind::fixed || right == Kind::fixed) ? Kind::striding
                                                                                     : Kind::varying;
  if (node.op == BinaryOp::multiply && left == Kind::stepping && right == Kind::fixed &&
      !is_short(node.right))
    return Kind::striding;
  if (left == right) return left == Kind::fixed ? Kind::fixed : Kind::varying;
  if (node.op == BinaryOp::add || (node.op == BinaryOp::subtract && left == Kind::stepping))
    return Kind::stepping;
  const bool orders = is_comparison(node.op) && node.op != BinaryOp::equal && node.op != BinaryOp::not_equal;
  if (left != Kind::stepping || !(orders || (is_division(node.op) && !is_short(node.right))))
    return Kind::varying;
  cuts_.push_back(expr);
  return node.op == BinaryOp::remainder ? Kind::stepping : Kind::fixed;
}

}  // namespace spotweld::compiler
