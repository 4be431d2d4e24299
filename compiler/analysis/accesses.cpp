#include "compiler/analysis/accesses.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

class AccessFinder {
 public:
  ExprMap<Accesses> find(const Expr& code) && {
    visit(code);
    return std::move(found_);
  }

 private:
  /// A bit for each open axis. The highest stands for every other loop, and no index has it.
  using Axes = std::uint64_t;
  static constexpr int kOtherLoop = 63;

  // Gives the axes on which the value depends.
  Axes visit(const Expr& expr) {
    if (expr.as<Variable>() != nullptr) {
      if (expr.type().is_vector()) found_[expr].escapes = true;
      return axes_[expr];
    }
    if (const auto* block = expr.as<Let>()) {
      for (const auto& [variable, value] : block->bindings) {
        axes_[variable] = visit(value);
        unit_axes_[variable] = unit_axes(value);
      }
      return visit(block->body);
    }
    if (const auto* read = expr.as<Index>(); read != nullptr && read->is_unchecked && is_atom(read->vector))
      return visit(*read);
    Axes axes = 0;
    for_each_part(
        expr.data().node, [&](const Expr& operand) { axes |= visit(operand); },
        [&](const Lambda& lambda) { axes |= visit(lambda, expr.as<Tabulate>() != nullptr); });
    return axes;
  }

  Axes visit(const Index& read) {
    Axes axes = 0;
    for (const Expr& extent : read.extents) visit(extent);
    for (const Expr& index : read.indices) axes |= visit(index);
    Accesses& accesses = found_[read.vector];
    accesses.reads.push_back(&read);
    const auto overlaps = [&](const Expr& index) { return std::popcount(unit_axes(index)) > 1; };
    accesses.repeats |= (open_ & ~axes) != 0 || std::ranges::any_of(read.indices, overlaps);
    return axes;
  }

  // Those along which a position moves by one. Sliding windows have two.
  Axes unit_axes(const Expr& position) {
    if (position.as<Variable>() != nullptr) return unit_axes_[position];
    const auto* sum = position.as<Binary>();
    const bool is_sum = sum != nullptr && (sum->op == BinaryOp::add || sum->op == BinaryOp::subtract);
    return is_sum ? unit_axes(sum->left) | unit_axes(sum->right) : 0;
  }

  Axes visit(const Lambda& lambda, bool is_array) {
    const Axes outer = open_;
    for (const Expr& parameter : lambda.parameters) {
      const int bit = is_array ? std::min(std::countr_one(open_), kOtherLoop) : kOtherLoop;
      open_ |= Axes{1} << bit;
      if (bit != kOtherLoop) unit_axes_[parameter] = axes_[parameter] = Axes{1} << bit;
    }
    const Axes axes = visit(lambda.body) & outer;
    open_ = outer;
    return axes;
  }

  Axes open_ = 0;
  ExprMap<Axes> axes_;
  ExprMap<Axes> unit_axes_;
  ExprMap<Accesses> found_;
};

}  // namespace

bool may_fail_itself(const Expr& code) {
  if (!traits(code).may_fail) return false;
  const auto* read = code.as<Index>();
  bool fails = (read == nullptr || !read->is_unchecked) && own_traits(code.data().node).may_fail;
  for_each_child(code, [&](const Expr& child) { fails = fails || may_fail_itself(child); });
  return fails;
}

const Tabulate* movable_array(const Expr& value) {
  const auto* array = value.as<Tabulate>();
  return array != nullptr && std::ranges::all_of(array->extents, is_atom) && !may_fail_itself(value)
             ? array
             : nullptr;
}

bool Accesses::fit(const Tabulate& array) const {
  return !escapes && std::ranges::all_of(reads, [&](const Index* read) {
    return std::ranges::equal(read->extents, array.extents,
                              [](const Expr& one, const Expr& other) { return equivalent(one, other); });
  });
}

ExprMap<Accesses> find_accesses(const Expr& code) { return AccessFinder().find(code); }

Expr element_at(const Tabulate& array, const Exprs& indices) {
  Names names;
  ExprMap<Expr> given;
  for (const Expr& index : indices) given.emplace(array.body.parameters[given.size()], names("index", index));
  if (indices.size() == array.extents.size()) return names.in(refresh(array.body.body, std::move(given)));
  const auto rest = [&](const Exprs& all) { return Exprs(all.begin() + std::ssize(indices), all.end()); };
  return names.in(refresh(make(Tabulate{rest(array.extents), {rest(array.body.parameters), array.body.body}}),
                          std::move(given)));
}

}  // namespace spotweld::compiler
