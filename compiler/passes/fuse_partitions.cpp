#include "compiler/passes/fuse_partitions.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "compiler/analysis/fusion.h"
#include "compiler/analysis/merges.h"
#include "compiler/passes/absorb_bindings.h"
#include "compiler/passes/retype.h"
#include "ir/core/build.h"
#include "ir/core/combiner.h"
#include "ir/core/traverse.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

const For* partitioning_loop(const Expr& expr) {
  const For* loop = whole_loop(expr);
  const BuilderType* builder = loop != nullptr ? as_builder(loop->builder.type()) : nullptr;
  const bool partitions = builder != nullptr && builder->kind == BuilderKind::partition;
  return partitions && count_merges(*loop)[0].sites == 1 ? loop : nullptr;
}

bool takes_any_order(const Expr& builder, BuilderKind kind) {
  const BuilderType* type = as_builder(builder.type());
  return type != nullptr && type->kind == kind && type->combiner.custom == nullptr;
}

/// A loop over the groups of a partition, and a loop within it over one group.
class PartitionFusion {
 public:
  PartitionFusion(const For& producer, const For& outer, const For& inner)
      : producer_(producer), outer_(outer), inner_(inner) {}

  // A check would name the position of a value in place of its group's.
  [[nodiscard]] bool can_move_inner_loop() const {
    const Exprs outside = free_variables(outer_.body);
    const auto is_known = [&](const Expr& variable) {
      return variable.is(outer_.index()) ||
             std::ranges::any_of(outside, [&](const Expr& other) { return other.is(variable); });
    };
    return std::ranges::all_of(free_variables(inner_.body), is_known) &&
           !traits(inner_.body.body).has_check && !mentions(inner_.body.body, inner_.index()) &&
           weight(producer_) + weight(inner_) <= kHeaviestFusedLoop;
  }

  [[nodiscard]] Expr into_outer_builder() const {
    return with_count([&](const Expr& count) {
      return feed(count, outer_.builder, [&](const Expr& builder, const Expr& /*key*/) {
        return let({{inner_.builder_parameter(), builder}}, inner_.body.body);
      });
    });
  }

  [[nodiscard]] Expr totals() const {
    const BuilderType& merger = *as_builder(inner_.builder.type());
    const Expr site = *count_merges(inner_)[0].site;
    return with_count([&](const Expr& count) {
      const Expr blank = ops::map(range(count), [&](const Expr&) { return identity_code(merger); });
      return result(feed(count, vecmerger(blank, merger.combiner), [&](const Expr& builder, const Expr& key) {
        Retyper keying([&](const Expr& expr) -> std::optional<Expr> {
          if (!expr.is(site)) return std::nullopt;
          return merge(keying.rewrite(site.as<Merge>()->builder), tuple({key, site.as<Merge>()->value}));
        });
        const Expr keyed = keying.rebind(inner_.builder_parameter(), builder.type());
        return let({{keyed, builder}}, keying.rewrite(inner_.body.body));
      }));
    });
  }

 private:
  [[nodiscard]] Expr with_count(const UnaryFunction& use) const {
    return let("groups", producer_.builder.as<NewBuilder>()->arguments[0], [&](const Expr& groups) {
      const Expr count = variable("count", ScalarKind::i64);
      return let({{count, check(groups >= 0, groups, failures::group_count(), {groups})}}, use(count));
    });
  }

  // The producer, with what `body` makes of its builder and a key in place of its merge.
  [[nodiscard]] Expr feed(const Expr& count, const Expr& builder, const BinaryFunction& body) const {
    const Expr site = *count_merges(producer_)[0].site;
    Retyper retyper([&](const Expr& expr) -> std::optional<Expr> {
      if (!expr.is(site)) return std::nullopt;
      const Expr pair = variable("pair", site.as<Merge>()->value.type());
      const Expr key = variable("key", ScalarKind::i64);
      const Expr checked = check(ops::is_within(pair[0], count), pair[0],
                                 failures::key(name_of(BuilderKind::partition)), {pair[0], count});
      return let({{pair, site.as<Merge>()->value}, {key, checked}, {inner_.element(0), pair[1]}},
                 substitute(body(retyper.rewrite(site.as<Merge>()->builder), key), {{outer_.index(), key}}));
    });
    return make(retyper.rewrite_loop(producer_, builder));
  }

  const For& producer_;
  const For& outer_;
  const For& inner_;
};

bool loops_over_only(const For* loop, const Expr& vector) {
  return loop != nullptr && loop->inputs.size() == 1 && loop->inputs[0].is(vector);
}

// The loop that `body` is, with any cheap values that it names first moved inside.
std::optional<For> sole_loop(const Expr& body) {
  const auto* block = body.as<Let>();
  const auto* loop = (block != nullptr ? block->body : body).as<For>();
  if (loop == nullptr) return std::nullopt;
  For sole = *loop;
  if (block == nullptr) return sole;
  const auto is_cheap = [](const Binding& binding) {
    const Traits& own = traits(binding.value);
    return !own.has_loop && !own.may_fail && !own.has_check && !holds_builder(binding.value.type());
  };
  sole.body.body = let(block->bindings, loop->body.body);
  return std::ranges::all_of(block->bindings, is_cheap) ? std::optional(sole) : std::nullopt;
}

// A reduction of `group` that `body` always evaluates.
std::optional<Expr> find_reduction(const Expr& body, const Expr& group) {
  const For* loop = whole_loop(body);
  if (loops_over_only(loop, group) && takes_any_order(loop->builder, BuilderKind::reduce) &&
      count_merges(*loop)[0].sites == 1)
    return body;
  std::optional<Expr> found;
  const auto search = [&](const Expr& operand) { found = found ? found : find_reduction(operand, group); };
  for_each_part(body.data().node, search, [](const Lambda& /*lambda*/) {});
  return found;
}

std::optional<Expr> fuse_input(const For& producer, const For& consumer, std::size_t input) {
  const Expr& group = consumer.element(input);
  const Expr& body = consumer.body.body;
  if (const auto inner = sole_loop(body);
      consumer.inputs.size() == 1 && inner && loops_over_only(&*inner, group)) {
    const PartitionFusion fusion(producer, consumer, *inner);
    const bool can_fuse = inner->builder.is(consumer.builder_parameter()) && fusion.can_move_inner_loop() &&
                          (takes_any_order(consumer.builder, BuilderKind::reduce) ||
                           takes_any_order(consumer.builder, BuilderKind::indexed));
    if (can_fuse) return fusion.into_outer_builder();
  }
  const std::optional<Expr> reduction = find_reduction(body, group);
  if (!reduction) return std::nullopt;
  const Expr total = variable("total", reduction->type());
  const Rewrite replace = [&](const Expr& expr) {
    return expr.is(*reduction) ? total : map_children(expr, replace);
  };
  For reader = consumer;
  reader.body.body = replace(body);
  const PartitionFusion fusion(producer, consumer, *whole_loop(*reduction));
  if (mentions(reader.body.body, group) || !fusion.can_move_inner_loop()) return std::nullopt;
  reader.inputs[input] = fusion.totals();
  std::ranges::replace_if(reader.body.parameters, [&](const Expr& other) { return other.is(group); }, total);
  return make(std::move(reader));
}

}  // namespace

Expr fuse_partitions(const Expr& program) {
  const auto is_partition = [](const Expr& value) { return partitioning_loop(value) != nullptr; };
  return absorb_bindings(program, is_partition,
                         [](const Expr& reader, const Binding& groups) -> std::optional<Expr> {
                           const For* consumer = reader.as<For>();
                           for (std::size_t i = 0; consumer != nullptr && i < consumer->inputs.size(); ++i) {
                             if (consumer->inputs[i].is(groups.variable))
                               return fuse_input(*whole_loop(groups.value), *consumer, i);
                           }
                           return std::nullopt;
                         });
}

}  // namespace spotweld::compiler
