#include "compiler/passes/hoist_invariants.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "compiler/analysis/merges.h"
#include "compiler/analysis/requirements.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"
#include "ir/ops/basic/nulls.h"

namespace spotweld::compiler {
namespace {

using namespace ir;
using Bindings = std::vector<Binding>;

// Whether its time and memory are about those of vectors that exist anyway. Anything more may be just what
// the branch around it guards against.
bool is_one_pass(const Expr& value) {
  bool is_linear = !contains<Range>(value);
  for_each_node(value, [&](const Expr& node) {
    if (const auto* loop = node.as<For>()) is_linear &= !traits(loop->body.body).has_loop;
  });
  return is_linear;
}

bool is_costly(const Bindings& bindings) {
  constexpr std::size_t kMostCheap = 64;
  return bindings.size() > kMostCheap || std::ranges::any_of(bindings, [](const Binding& each) {
           const auto* unary = each.value.as<Unary>();
           const auto* binary = each.value.as<Binary>();
           return unary != nullptr ? is_transcendental(unary->op)
                                   : binary != nullptr && is_transcendental(binary->op);
         });
}

/// A function, with its invariant bindings taken out.
class Extraction {
 public:
  struct Policy {
    bool takes_failures;
    bool speculates_loops;
  };

  Extraction(const Lambda& function, Policy policy) : policy_(policy), rest_(extract(function, true)) {}

  [[nodiscard]] const Lambda& rest() const { return rest_; }
  /// These may run even if the function never does.
  [[nodiscard]] const Bindings& safe() const { return safe_; }
  /// These may fail, or read others that may.
  [[nodiscard]] const Bindings& guarded() const { return guarded_; }

 private:
  Lambda extract(const Lambda& function, bool is_sure) {
    staying_.insert(function.parameters.begin(), function.parameters.end());
    return {function.parameters, extract(function.body, is_sure)};
  }

  // `is_sure` says that every call of the function evaluates `expr`.
  Expr extract(const Expr& expr, bool is_sure) {
    const auto* block = expr.as<Let>();
    if (block == nullptr) {
      return map_parts(
          expr, [&](const Expr& operand) { return extract(operand, is_sure); },
          [&](const Lambda& inner) { return extract(inner, false); });
    }
    const std::size_t taken = safe_.size() + guarded_.size();
    Bindings kept;
    for (const Binding& binding : block->bindings) {
      if (take(binding, is_sure)) continue;
      kept.push_back({binding.variable, extract(binding.value, is_sure)});
      staying_.insert(binding.variable);
    }
    Expr body = extract(block->body, is_sure);
    return taken == safe_.size() + guarded_.size() ? expr : let(std::move(kept), std::move(body));
  }

  bool take(const Binding& binding, bool is_sure) {
    const Traits& work = traits(binding.value);
    if (holds_builder(binding.value.type()) || (work.may_fail && !(is_sure && policy_.takes_failures)))
      return false;
    if (work.has_loop && !is_sure && !(policy_.speculates_loops && is_one_pass(binding.value))) return false;
    const Exprs read = free_variables(binding.value);
    const auto reads_any = [&](const ExprSet& variables) {
      return std::ranges::any_of(read, [&](const Expr& variable) { return variables.contains(variable); });
    };
    if (reads_any(staying_)) return false;
    const bool needs_guard = work.may_fail || reads_any(guarded_variables_);
    if (needs_guard) guarded_variables_.insert(binding.variable);
    (needs_guard ? guarded_ : safe_).push_back(binding);
    return true;
  }

  Policy policy_;
  ExprSet staying_;
  ExprSet guarded_variables_;
  Bindings safe_;
  Bindings guarded_;
  Lambda rest_;
};

// Whether the node calls its function at all, if that is cheap to tell.
std::optional<Expr> runs_at_all(const Expr& expr) {
  if (const auto* sorted = expr.as<Sort>())
    return is_atom(sorted->vector) ? std::optional(length(sorted->vector) > 1) : std::nullopt;
  const Expr& input = expr.as<For>()->inputs[0];
  const auto* range = input.as<Range>();
  const bool is_named = range != nullptr
                            ? is_atom(range->start) && is_atom(range->end) && is_atom(range->stride)
                            : is_atom(input);
  return is_named ? std::optional(input_length(input) > 0) : std::nullopt;
}

/// Goes from the inner loops to the outer, so that a value leaves as many as it can.
class Hoister {
 public:
  Expr block(const Expr& expr) {
    if (!traits(expr).has_loop) return expr;
    const std::size_t moved = moved_;
    Bindings outer = std::exchange(bindings_, {});
    const auto* given = expr.as<Let>();
    for (const auto& [variable, value] : given != nullptr ? given->bindings : Bindings()) {
      if (appending_loop(value) != nullptr) produced_.insert(variable);
      const Expr rewritten = operand(value);
      bindings_.push_back({variable, rewritten});
    }
    Expr body = operand(given != nullptr ? given->body : expr);
    Bindings all = std::exchange(bindings_, std::move(outer));
    return moved == moved_ ? expr : let(std::move(all), std::move(body));
  }

 private:
  Expr operand(const Expr& expr) {
    if (!traits(expr).has_loop || expr.as<Let>() != nullptr) return block(expr);
    const int opened = expr.as<For>() != nullptr ? 1 : 0;
    return map_parts(
        expr, [this](const Expr& part) { return operand(part); },
        [&](const Lambda& lambda) {
          open_loops_ += opened;
          const Lambda inner = {lambda.parameters, block(lambda.body)};
          open_loops_ -= opened;
          return expr.as<If>() != nullptr ? inner : hoist(expr, inner);
        });
  }

  Lambda hoist(const Expr& owner, const Lambda& function) {
    const bool is_outermost = open_loops_ == 0;
    Extraction taken(function, {.takes_failures = true, .speculates_loops = is_outermost});
    std::optional<Expr> guard;
    if (!taken.guarded().empty() && owner.as<Iterate>() == nullptr) {
      if (is_worth_a_guard(owner, taken.guarded())) guard = runs_at_all(owner);
      if (!guard) taken = Extraction(function, {.takes_failures = false, .speculates_loops = is_outermost});
    }
    moved_ += taken.safe().size() + taken.guarded().size();
    bindings_.insert(bindings_.end(), taken.safe().begin(), taken.safe().end());
    if (guard) return bind_under(*guard, taken.guarded(), taken.rest());
    bindings_.insert(bindings_.end(), taken.guarded().begin(), taken.guarded().end());
    return taken.rest();
  }

  // Without a loop among them, a few save little. So those stay if their errors would lose their position,
  // and all stay if the guard's `len` would keep a vector from fusing.
  [[nodiscard]] bool is_worth_a_guard(const Expr& owner, const Bindings& guarded) const {
    if (std::ranges::any_of(guarded, [](const Binding& each) { return traits(each.value).has_loop; }))
      return true;
    const auto* loop = owner.as<For>();
    return loop != nullptr && (open_loops_ > 0 || is_costly(guarded)) &&
           !produced_.contains(loop->inputs[0]) &&
           std::ranges::all_of(guarded, [](const Binding& each) { return is_flat(each.value.type()); });
  }

  // They share one branch, in which they can still fuse.
  Lambda bind_under(const Expr& guard, const Bindings& guarded, const Lambda& function) {
    const Exprs read = free_variables(function);
    const ExprSet is_read(read.begin(), read.end());
    Exprs wanted;
    for (const Binding& binding : guarded) {
      if (is_read.contains(binding.variable)) wanted.push_back(binding.variable);
    }
    const Expr values = tuple(wanted);
    const Expr hoisted = variable("hoisted", values.type());
    bindings_.push_back({hoisted, if_else(guard, let(guarded, values), ops::zero_of(values.type()))});
    ExprMap<Expr> renamed;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      bindings_.push_back({clone_variable(wanted[i]), hoisted[i]});
      renamed.emplace(wanted[i], bindings_.back().variable);
    }
    return {function.parameters, substitute(function.body, renamed)};
  }

  Bindings bindings_;  ///< Those of the block that is being rebuilt.
  ExprSet produced_;
  std::size_t moved_ = 0;
  int open_loops_ = 0;
};

}  // namespace

Expr hoist_invariants(const Expr& program) { return Hoister().block(program); }

}  // namespace spotweld::compiler
