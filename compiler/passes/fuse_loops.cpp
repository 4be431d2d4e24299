#include "compiler/passes/fuse_loops.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "compiler/analysis/fusion.h"
#include "compiler/analysis/merges.h"
#include "compiler/analysis/uses.h"
#include "compiler/passes/join_filters.h"
#include "compiler/passes/retype.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

// Each filter nests its consumer one level deeper, and every later stage recurses over that.
constexpr int kMostNestedProducers = 24;

// for(result(for(xs, appender, f)), b, g)  =>  for(xs, b, f feeding g)
For feed(const For& producer, const For& consumer) {
  const Expr site = *count_merges(producer)[0].site;
  Retyper retyper([&](const Expr& expr) -> std::optional<Expr> {
    if (!expr.is(site)) return std::nullopt;
    const auto& [builder, value] = *site.as<Merge>();
    return let({{consumer.builder_parameter(), retyper.rewrite(builder)},
                {consumer.element(0), retyper.rewrite(value)}},
               consumer.body.body);
  });
  return retyper.rewrite_loop(producer, consumer.builder);
}

// for(zip(xs, ys), b, g) as a loop over one vector of structs, which `pairs` stands for.
For over_structs(const For& loop, const Expr& pairs) {
  const Expr element = variable("x", pairs.type().element());
  std::vector<Binding> fields;
  for (std::size_t i = 0; i < loop.inputs.size(); ++i) fields.push_back({loop.element(i), element[i]});
  return {{pairs},
          loop.builder,
          {{loop.builder_parameter(), loop.index(), element}, let(std::move(fields), loop.body.body)}};
}

FusedLoop::Kind kind_of_producer(const Merges& merges) {
  if (merges.is_once()) return FusedLoop::Kind::map;
  return merges.most > 1 ? FusedLoop::Kind::flatten : FusedLoop::Kind::filter;
}

/// Fuses the loops that one `let` binds. It goes from the last to the first, so that a consumer takes in a
/// whole chain of producers and is rebuilt only once.
class BlockFusion {
 public:
  BlockFusion(ExprMap<Use>& uses, Remarks& remarks) : uses_(uses), remarks_(remarks) {}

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
      const auto deeper = nested < kMostNestedProducers ? absorb_producers(*fused.as<For>()) : std::nullopt;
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
    // They go before `place`, so that a failed zip gives its lengths in the order in which they were written.
    const auto add_inputs = [&](const For& loop, Exprs::iterator place) {
      for (std::size_t i = 0; i < loop.inputs.size(); ++i) {
        const auto [entry, is_new] = elements.emplace(loop.inputs[i], loop.element(i));
        if (is_new) {
          place = inputs.insert(place, loop.inputs[i]) + 1;
        } else {
          backward.push_back({loop.element(i), entry->second});
          --uses_[loop.inputs[i]].count;
        }
        pending.push_back(loop.inputs[i]);
      }
    };
    add_inputs(consumer, inputs.end());
    int room = kHeaviestFusedLoop - weight(consumer);
    while (!pending.empty()) {
      const Expr input = pending.back();
      pending.pop_back();
      const For* producer = absorbed_.contains(input) ? nullptr : sole_producer(input);
      const auto value = producer == nullptr ? std::nullopt : merged_value(producer->body.body);
      if (!value || mentions(*value, producer->builder_parameter()) || weight(*producer) > room) continue;
      room -= weight(*producer);
      remarks_.note_fusion(consumer, *producer, FusedLoop::Kind::map, input);
      backward.push_back({elements.at(input), *value});
      if (mentions(*value, producer->index())) backward.push_back({producer->index(), consumer.index()});
      absorbed_.insert(input);
      add_inputs(*producer, inputs.erase(std::ranges::find_if(
                                inputs, [&](const Expr& other) { return other.is(input); })));
    }
    if (backward.empty()) return std::nullopt;

    Exprs parameters = {consumer.builder_parameter(), consumer.index()};
    for (const Expr& input : inputs) parameters.push_back(elements.at(input));
    const Expr body = let({backward.rbegin(), backward.rend()}, consumer.body.body);
    return make(For{std::move(inputs), consumer.builder, {std::move(parameters), body}});
  }

  // A filter or a flatten, or a zip of filters that keep the same positions.
  std::optional<Expr> absorb_producers(const For& consumer) {
    std::vector<const For*> producers;
    for (const Expr& input : consumer.inputs) {
      if (producers.emplace_back(sole_producer(input)) == nullptr) return std::nullopt;
    }
    const bool is_zip = producers.size() > 1;
    const std::optional<For> producer = is_zip ? join_filters(producers) : *producers[0];
    if (!producer) return std::nullopt;
    const For reader =
        is_zip ? over_structs(consumer, variable("v", result(producer->builder).type())) : consumer;
    if (feeding_obstacle(*producer, reader)) return std::nullopt;

    For fused = feed(*producer, reader);
    const FusedLoop::Kind kind = kind_of_producer(count_merges(*producer)[0]);
    remarks_.note_successor(fused, consumer);
    for (std::size_t i = 0; i < producers.size(); ++i) {
      absorbed_.insert(consumer.inputs[i]);
      remarks_.note_fusion(fused, *producers[i], kind, consumer.inputs[i]);
    }
    return make(std::move(fused));
  }

  ExprMap<Use>& uses_;
  Remarks& remarks_;
  ExprMap<const For*> producers_;
  ExprSet absorbed_;
};

Expr fuse_everywhere(const Expr& expr, ExprMap<Use>& uses, Remarks& remarks) {
  if (!traits(expr).has_loop) return expr;
  const Expr fused =
      map_children(expr, [&](const Expr& child) { return fuse_everywhere(child, uses, remarks); });
  return fused.as<Let>() != nullptr ? BlockFusion(uses, remarks).fuse(fused) : fused;
}

}  // namespace

Expr fuse_loops(const Expr& program, Remarks& remarks) {
  ExprMap<Use> uses = count_uses(program);
  return fuse_everywhere(program, uses, remarks);
}

}  // namespace spotweld::compiler
