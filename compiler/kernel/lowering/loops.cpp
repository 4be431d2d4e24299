// Lowering a `for`: whether it takes lanes, and how its builders then keep their order.

#include <algorithm>
#include <utility>

#include "compiler/analysis/fusion.h"
#include "compiler/analysis/lanes.h"
#include "compiler/analysis/merges.h"
#include "compiler/analysis/runs.h"
#include "compiler/kernel/lowering/expressions.h"
#include "compiler/kernel/lowering/sink.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler::kernel {
namespace {

/// Lanes run each branch in turn, so merges in two branches would arrive out of order. This holds the one
/// value of an iteration until all lanes have theirs.
class DeferringSink : public Sink {
 public:
  DeferringSink(Code& code, SinkPointer target, Type merged, bool is_certain)
      : target_(std::move(target)),
        merged_(std::move(merged)),
        is_certain_(is_certain),
        has_value_(code.declare(boolean(false))) {
    for (const Type& leaf : ir::leaves(merged_)) held_.push_back(code.declare(constant({leaf.scalar(), 0})));
  }

  void merge(Code& code, const Item& value) override {
    auto held = held_.begin();
    for (const Operand& scalar : scalars(value)) code.assign(*held++, scalar);
    code.assign(has_value_, boolean(true));
  }

  void flush(Code& code) const {
    auto held = held_.begin();
    const Item value = shaped(merged_, [&](const Type&) { return Item::scalar(code.read(*held++)); });
    code.branch(is_certain_ ? boolean(true) : code.read(has_value_), [&] { target_->merge(code, value); });
  }

 private:
  SinkPointer target_;
  Type merged_;
  bool is_certain_;
  Local has_value_;
  std::vector<Local> held_;
};

/// Holds the few values of an iteration, until the lanes can store them all in order.
class InterleavingSink : public Sink {
 public:
  void merge(Code& /*code*/, const Item& value) override { values.push_back(value.operand); }

  Operands values;
};

// The size of its widest value, or 8 unless it is a plain map or reduction. Positions that `runs` keeps out
// of the lanes do not count.
std::int64_t widest_value(const ir::For& loop, const std::vector<ir::BuilderType>& builders,
                          const Runs* runs) {
  const auto is_plain = [](const ir::BuilderType& builder) {
    return builder.kind == ir::BuilderKind::append ||
           (builder.kind == ir::BuilderKind::reduce && builder.combiner.custom == nullptr);
  };
  constexpr std::int64_t kWord = 8;
  if (traits(loop.body.body).has_loop || !std::ranges::all_of(builders, is_plain) ||
      !std::ranges::all_of(count_merges(loop), &Merges::is_once))
    return kWord;
  const auto is_position = [&](const ir::Expr& node) {
    return runs != nullptr && node.type() == ScalarKind::i64 && runs->kind_of(node) != Runs::Kind::varying &&
           runs->kind_of(node) != Runs::Kind::striding;
  };
  std::int64_t widest = 1;
  for_each_node(loop.body.body, [&](const ir::Expr& node) {
    const Type& type = node.type();
    const bool is_free = type.is_structure() || ir::holds_builder(type) || is_position(node) ||
                         (runs != nullptr && type.is_vector() && is_atom(node));
    if (!is_free) widest = std::max<std::int64_t>(widest, type.is_scalar() ? size_of(type.scalar()) : kWord);
  });
  return widest;
}

// An inner loop, or the search of a hash table, is a chain of steps that wait for each other, so it gains
// from more lanes than a register has. A keyed builder loses, as fewer of its lanes then share a key.
std::int32_t registers_for(const ir::For& loop, const std::vector<ir::BuilderType>& builders,
                           const Runs* runs) {
  // A register has as many lanes as 32-bit values.
  if (const std::int64_t size = widest_value(loop, builders, runs); size < 4)
    return static_cast<std::int32_t>(4 / size);
  // With only a few steps, the inner loop's own counting and its one total would set the pace.
  constexpr int kLightestNest = 8;
  if (traits(loop.body.body).has_loop && !traits(loop.body.body).may_fail && weight(loop) <= kLightestNest)
    return 4;
  const bool searches =
      ir::contains<ir::Find>(loop.body.body) && std::ranges::none_of(builders, &ir::BuilderType::is_keyed);
  return traits(loop.body.body).has_loop || searches ? 2 : 1;
}

}  // namespace

void ExpressionLowering::bind_elements(const Iteration& iteration) {
  const auto& [loop, sources, span, i] = iteration;
  const Operand index = code_.add(span.first, i);
  bind(loop.index(), Item::scalar(index));
  for (std::size_t input = 0; const auto& [storage, start, stride] : sources) {
    bind(loop.element(input++), storage ? load_element(code_, *storage, i)
                                        : Item::scalar(code_.add(start, code_.multiply(index, stride))));
  }
}

void ExpressionLowering::run_iteration(const Iteration& now, const Item& builder) {
  code_.iteration(now.span.has_positions ? code_.add(now.span.first, now.i) : integer(-1), [&] {
    bind(now.loop.builder_parameter(), builder);
    bind_elements(now);
    const Iteration* outer = std::exchange(enclosing_, &now);
    lower(now.loop.body.body);
    enclosing_ = outer;
  });
}

void ExpressionLowering::run_loop(const ir::For& loop, const std::vector<LoopInput>& sources,
                                  const Span& span, Item builder) {
  if (!code_.can_open_lanes() || lane_obstacle(loop, code_.machine()) ||
      (interleaved_merges(loop) > 0 && builder.sink->buffer() == nullptr)) {
    return code_.serial_for(span.count, [&](Operand i) {
      if (span.is_outermost && code_.machine() == Machine::cpu) prefetch_rows({loop, sources, span, i});
      run_iteration({loop, sources, span, i}, builder);
    });
  }
  if (span.is_outermost && code_.machine() == Machine::cpu) {
    if (const Runs runs(loop); !runs.cuts().empty()) return run_in_runs(loop, runs, sources, span, builder);
  }
  run_in_lanes(loop, sources, span, std::move(builder), nullptr);
}

void ExpressionLowering::run_in_lanes(const ir::For& loop, const std::vector<LoopInput>& sources,
                                      const Span& span, Item builder, const Runs* runs) {
  const std::vector<Item*> builders = leaves(builder);
  const std::vector<ir::BuilderType> types = ir::builders_in(loop.builder.type());
  const std::vector<Merges> merges = count_merges(loop);
  const int ways = interleaved_merges(loop);
  const auto reserve = [&](Operand count) {
    for (std::size_t i = 0; i < builders.size(); ++i) {
      if (merges[i].most > 0)
        builders[i]->sink->reserve(code_, ways > 0 ? code_.multiply(count, integer(ways)) : count);
    }
  };
  // A filter over a whole block may keep next to nothing, so there the room grows as it is needed.
  if (!span.is_outermost) reserve(span.count);
  const auto run_lanes = [&](Operand i) {
    if (span.is_outermost) {
      step_ = i;
      reserve(integer(kMaxLanes));
    }
    look_ahead({loop, sources, span, i}, builders);
    if (ways > 0) {
      const auto held = std::make_shared<InterleavingSink>();
      run_iteration({loop, sources, span, i}, Item::builder(held));
      return builder.sink->buffer()->append_interleaved(code_, held->values);
    }
    std::vector<std::shared_ptr<DeferringSink>> deferred;
    for (std::size_t leaf = 0; leaf < builders.size(); ++leaf) {
      SinkPointer& sink = builders[leaf]->sink;
      if (merges[leaf].sites <= 1 || !sink->is_ordered()) continue;
      sink = deferred.emplace_back(
          std::make_shared<DeferringSink>(code_, sink, types[leaf].merged(), merges[leaf].is_once()));
    }
    run_iteration({loop, sources, span, i}, builder);
    for (const auto& sink : deferred) sink->flush(code_);
  };
  std::vector<SinkPointer> sinks;
  for (const Item* leaf : builders) sinks.push_back(leaf->sink);
  const auto enter = [&] {
    for (const SinkPointer& sink : sinks)
      sink->enter_lanes(code_, span.is_outermost ? std::optional(span.count) : std::nullopt);
  };
  const auto leave = [&] {
    for (const SinkPointer& sink : sinks) sink->leave_lanes(code_);
  };
  code_.lane_for(span.count, run_lanes, registers_for(loop, types, runs), enter, leave);
}

}  // namespace spotweld::compiler::kernel
