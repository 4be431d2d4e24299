#include "compiler/passes/prove_bounds.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "compiler/analysis/ordering.h"
#include "compiler/analysis/sizes.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;
using Term = Ordering::Term;

// Conditions share their parts, so following them all could take exponential time.
constexpr int kDeepestCondition = 16;

class BoundsProver {
 public:
  Expr rewrite(const Expr& expr) {
    if (!traits(expr).may_fail) return expr;
    const std::size_t mark = ordering_.mark();
    Expr rewritten = std::visit([&](const auto& node) { return rewrite(expr, node); }, expr.data().node);
    ordering_.forget(mark);
    return rewritten;
  }

 private:
  Expr rewrite(const Expr& expr, const auto& /*node*/) {
    return map_children(expr, [this](const Expr& child) { return rewrite(child); });
  }

  Expr rewrite(const Expr& /*expr*/, const Let& node) {
    std::vector<Binding> bindings = node.bindings;
    for (Binding& binding : bindings) {
      binding.value = rewrite(binding.value);
      define(binding);
      assume_checks(binding.value);
    }
    return let(std::move(bindings), rewrite(node.body));
  }

  Expr rewrite(const Expr& /*expr*/, const If& node) {
    const Expr condition = rewrite(node.condition);
    const auto side = [&](const Lambda& branch, bool truth) {
      const std::size_t mark = ordering_.mark();
      assume(condition, truth);
      Expr body = rewrite(branch.body);
      ordering_.forget(mark);
      return body;
    };
    const Expr on_true = side(node.on_true, true);
    return if_else(condition, on_true, side(node.on_false, false));
  }

  Expr rewrite(const Expr& expr, const For& node) {
    return map_parts(
        expr, [this](const Expr& operand) { return rewrite(operand); },
        [&](const Lambda& body) {
          assume_inside(node);
          return Lambda{body.parameters, rewrite(body.body)};
        });
  }

  Expr rewrite(const Expr& /*expr*/, const Lookup& node) {
    const Expr vector = rewrite(node.vector);
    const Expr index = rewrite(node.index);
    assume_checks(index);
    const Term position = ordering_.term(index);
    const auto is_before = [&](const Expr& size) {
      return ordering_.proves(position, ordering_.term(size), -1);
    };
    Exprs sizes = sizes_of(vector);
    // A range of n elements has the size max(n, 0).
    if (const auto* clamped = sizes[0].as<Binary>()) sizes.push_back(clamped->left);
    return make(
        Lookup{vector, index, ordering_.proves(zero_, position, 0) && std::ranges::any_of(sizes, is_before)});
  }

  void define(const Binding& binding) {
    if (!definitions_.emplace(binding.variable, binding.value).second) return;
    sizes_.note(binding);
    ordering_.define(binding);
  }

  [[nodiscard]] Exprs sizes_of(const Expr& vector) const {
    Exprs sizes = sizes_.of(vector);
    if (const Expr own = length(vector); !has_size(sizes, own)) sizes.push_back(own);
    return sizes;
  }

  void assume_inside(const For& loop) {
    const Term index = ordering_.term(loop.index());
    ordering_.assume(zero_, index, 0);
    for (std::size_t i = 0; i < loop.inputs.size(); ++i) {
      if (const auto* range = loop.inputs[i].as<Range>()) {
        assume_inside(*range, index, ordering_.term(loop.element(i)));
      } else {
        for (const Expr& size : sizes_of(loop.inputs[i])) ordering_.assume(index, ordering_.term(size), -1);
      }
    }
  }

  void assume_inside(const Range& range, Term index, Term element) {
    const Term start = ordering_.term(range.start);
    const Term end = ordering_.term(range.end);
    const Term stride = ordering_.term(range.stride);
    if (ordering_.proves(zero_, stride, 0)) {
      ordering_.assume(start, element, 0);
      ordering_.assume(element, end, -1);
      if (ordering_.proves(zero_, start, 0)) ordering_.assume(index, element, 0);
    } else if (ordering_.proves(stride, zero_, 0)) {
      ordering_.assume(element, start, 0);
      ordering_.assume(end, element, -1);
    }
  }

  // The checks that have passed once `value` is there.
  void assume_checks(const Expr& value) {
    if (!traits(value).has_check || holds_builder(value.type())) return;
    if (const auto* checked = value.as<Check>()) assume(checked->condition, true);
    for_each_part(
        value.data().node, [this](const Expr& operand) { assume_checks(operand); }, [](const Lambda&) {});
  }

  void assume(const Expr& condition, bool truth, int depth = 0) {
    if (depth > kDeepestCondition) return;
    const auto follows = [&](const Expr& part, bool value) { assume(part, value, depth + 1); };
    if (const auto defined = definitions_.find(condition); defined != definitions_.end()) {
      follows(defined->second, truth);
    } else if (const auto* block = condition.as<Let>()) {
      for (const Binding& binding : block->bindings) define(binding);
      follows(block->body, truth);
    } else if (const auto* negation = condition.as<Unary>();
               negation != nullptr && negation->op == UnaryOp::invert) {
      follows(negation->operand, !truth);
    } else if (const auto* binary = condition.as<Binary>()) {
      if (is_comparison(binary->op)) ordering_.assume(*binary, truth);
      if (binary->op != (truth ? BinaryOp::bit_and : BinaryOp::bit_or)) return;
      follows(binary->left, truth);
      follows(binary->right, truth);
    } else if (const auto* branch = condition.as<If>()) {
      const bool took_true = literal_value(branch->on_false.body) == Scalar::of(!truth);
      if (!took_true && literal_value(branch->on_true.body) != Scalar::of(!truth)) return;
      follows(branch->condition, took_true);
      follows(took_true ? branch->on_true.body : branch->on_false.body, truth);
    }
  }

  Ordering ordering_;
  Term zero_ = ordering_.term(integer(0));
  Sizes sizes_;
  ExprMap<Expr> definitions_;
};

}  // namespace

Expr prove_bounds(const Expr& program) { return BoundsProver().rewrite(program); }

}  // namespace spotweld::compiler
