#include "compiler/passes/fuse_loops.h"

#include <algorithm>

#include "compiler/analysis/merges.h"
#include "compiler/analysis/uses.h"
#include "ir/build.h"
#include "ir/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

// Each filter nests its consumer one level deeper, and every later stage recurses over that.
constexpr int kMostNestedProducers = 24;

bool binds_builder(const Let& block) {
  return std::ranges::any_of(block.bindings,
                             [](const Binding& each) { return holds_builder(each.value.type()); });
}

// The value that `body` merges, if it merges exactly one on every path.
std::optional<Expr> merged_value(const Expr& body) {
  if (const auto* merge = body.as<Merge>()) {
    return merge->builder.as<Variable>() != nullptr ? std::optional(merge->value) : std::nullopt;
  }
  if (const auto* block = body.as<Let>(); block != nullptr && !binds_builder(*block)) {
    if (const auto value = merged_value(block->body)) return let(block->bindings, *value);
  }
  if (const auto* branch = body.as<If>()) {
    const auto on_true = merged_value(branch->on_true.body);
    const auto on_false = merged_value(branch->on_false.body);
    if (on_true && on_false) return if_else(branch->condition, *on_true, *on_false);
  }
  return std::nullopt;
}

// `body` on `builder` in place of its own, with the consumer's body in place of its merge.
std::optional<Expr> feed_merge(const Expr& body, const Expr& builder, const For& consumer) {
  if (body.as<Variable>() != nullptr) return builder;
  if (const auto* merge = body.as<Merge>()) {
    if (merge->builder.as<Variable>() == nullptr) return std::nullopt;
    return let({{consumer.element(0), merge->value}, {consumer.builder_parameter(), builder}},
               consumer.body.body);
  }
  if (const auto* block = body.as<Let>(); block != nullptr && !binds_builder(*block)) {
    if (const auto rest = feed_merge(block->body, builder, consumer)) return let(block->bindings, *rest);
  }
  if (const auto* branch = body.as<If>()) {
    const auto on_true = feed_merge(branch->on_true.body, builder, consumer);
    const auto on_false = feed_merge(branch->on_false.body, builder, consumer);
    if (on_true && on_false) return if_else(branch->condition, *on_true, *on_false);
  }
  if (const auto* inner = body.as<For>()) {
    Exprs parameters = inner->body.parameters;
    parameters[0] = variable("b", builder.type());
    const auto start = feed_merge(inner->builder, builder, consumer);
    const auto each = feed_merge(inner->body.body, parameters[0], consumer);
    if (start && each && !mentions(*each, inner->builder_parameter())) {
      return make(For{inner->inputs, *start, {std::move(parameters), *each}});
    }
  }
  return std::nullopt;
}

/// Fuses the loops that one `let` binds. It goes from the last to the first, so that a consumer takes in a
/// whole chain of producers and is rebuilt only once.
class BlockFusion {
 public:
  explicit BlockFusion(ExprMap<Use>& uses) : uses_(uses) {}

  Expr fuse(const Expr& expr) {
    const Let& block = *expr.as<Let>();
    for (const auto& [variable, value] : block.bindings) {
      if (const For* loop = appending_loop(value)) producers_.emplace(variable, loop);
    }
    const Expr body = fuse_operands(block.body);
    std::vector<Binding> kept;
    for (std::size_t i = block.bindings.size(); i-- > 0;) {
      const auto& [variable, value] = block.bindings[i];
      if (!absorbed_.contains(variable)) kept.push_back({variable, fuse_operands(value)});
    }
    std::ranges::reverse(kept);
    return absorbed_.empty() ? expr : let(std::move(kept), body);
  }

 private:
  // A loop in a lambda is left alone: there a producer would run many times, or, with its checks, never.
  Expr fuse_operands(const Expr& expr) {
    if (!traits(expr).has_loop) return expr;
    Expr fused = map_parts(
        expr, [this](const Expr& operand) { return fuse_operands(operand); },
        [](const Lambda& same) { return same; });
    for (int nested = 0; fused.as<For>() != nullptr; ++nested) {
      fused = absorb_maps(*fused.as<For>()).value_or(fused);
      const auto deeper = nested < kMostNestedProducers ? absorb_producer(*fused.as<For>()) : std::nullopt;
      if (!deeper) break;
      fused = *deeper;
    }
    return fused;
  }

  const For* sole_producer(const Expr& input) {
    const auto found = producers_.find(input);
    return found != producers_.end() && uses_[input].count == 1 ? found->second : nullptr;
  }

  // for(zip(map(xs, f), ys), b, g)  =>  for(zip(xs, ys), b, |b, i, e| g(b, i, {f(e.$0), e.$1}))
  std::optional<Expr> absorb_maps(const For& consumer) {
    Exprs inputs;
    ExprMap<Expr> elements;
    Exprs pending;
    std::vector<Binding> backward;  // What runs before the consumer's body, last first.
    const auto add_inputs = [&](const For& loop) {
      for (std::size_t i = 0; i < loop.inputs.size(); ++i) {
        const auto [entry, is_new] = elements.emplace(loop.inputs[i], loop.element(i));
        if (is_new) {
          inputs.push_back(loop.inputs[i]);
        } else {
          backward.push_back({loop.element(i), entry->second});
          --uses_[loop.inputs[i]].count;
        }
        pending.push_back(loop.inputs[i]);
      }
    };
    add_inputs(consumer);
    while (!pending.empty()) {
      const Expr input = pending.back();
      pending.pop_back();
      const For* producer = absorbed_.contains(input) ? nullptr : sole_producer(input);
      const auto value = producer == nullptr ? std::nullopt : merged_value(producer->body.body);
      if (!value || mentions(*value, producer->builder_parameter())) continue;
      backward.push_back({elements.at(input), *value});
      if (mentions(*value, producer->index())) backward.push_back({producer->index(), consumer.index()});
      absorbed_.insert(input);
      add_inputs(*producer);
    }
    if (backward.empty()) return std::nullopt;

    std::erase_if(inputs, [&](const Expr& input) { return absorbed_.contains(input); });
    Exprs parameters = {consumer.builder_parameter(), consumer.index()};
    for (const Expr& input : inputs) parameters.push_back(elements.at(input));
    const Expr body = let({backward.rbegin(), backward.rend()}, consumer.body.body);
    return make(For{std::move(inputs), consumer.builder, {std::move(parameters), body}});
  }

  // for(result(for(xs, appender, f)), b, g)  =>  for(xs, b, f feeding g)
  std::optional<Expr> absorb_producer(const For& consumer) {
    const For* producer = consumer.inputs.size() == 1 ? sole_producer(consumer.inputs[0]) : nullptr;
    if (producer == nullptr) return std::nullopt;
    const Merges merges = count_merges(*producer)[0];
    // After a flatten, a failed check would name the position of a whole vector instead of its element.
    if (merges.sites != 1 || (merges.most > 1 && traits(consumer.body.body).has_check)) return std::nullopt;
    // A filter renumbers elements, so the consumer would see wrong indices.
    if (mentions(consumer.body.body, consumer.index())) return std::nullopt;
    Exprs parameters = producer->body.parameters;
    parameters[0] = variable("b", consumer.builder.type());
    const auto body = feed_merge(producer->body.body, parameters[0], consumer);
    if (!body || mentions(*body, producer->builder_parameter())) return std::nullopt;
    absorbed_.insert(consumer.inputs[0]);
    return make(For{producer->inputs, consumer.builder, {std::move(parameters), *body}});
  }

  ExprMap<Use>& uses_;
  ExprMap<const For*> producers_;
  ExprSet absorbed_;
};

Expr fuse_everywhere(const Expr& expr, ExprMap<Use>& uses) {
  if (!traits(expr).has_loop) return expr;
  const Expr fused = map_children(expr, [&](const Expr& child) { return fuse_everywhere(child, uses); });
  return fused.as<Let>() != nullptr ? BlockFusion(uses).fuse(fused) : fused;
}

}  // namespace

Expr fuse_loops(const Expr& program) {
  ExprMap<Use> uses = count_uses(program);
  return fuse_everywhere(program, uses);
}

}  // namespace spotweld::compiler
