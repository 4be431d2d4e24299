#include "compiler/plan/planner.h"

#include <algorithm>
#include <utility>

#include "compiler/analysis/lanes.h"
#include "compiler/analysis/merges.h"
#include "compiler/analysis/requirements.h"
#include "compiler/analysis/runs.h"
#include "compiler/analysis/sort_key.h"
#include "compiler/lowering/lower_arrays.h"
#include "compiler/plan/argsort.h"
#include "compiler/plan/builder_state.h"
#include "compiler/plan/column_loops.h"
#include "compiler/plan/merge_sort.h"
#include "compiler/plan/one_iteration.h"
#include "compiler/plan/sample_sort.h"
#include "compiler/plan/tabulation.h"
#include "ir/core/build.h"
#include "ir/core/combiner.h"
#include "ir/core/traverse.h"
#include "ir/ops/sequence/idioms.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

// The types of the keys of the dictionaries that the program probes, or hands to someone who may.
std::vector<Type> probed_keys(const Expr& program) {
  std::vector<Type> keys;
  for_each_node(program, [&](const Expr& node) {
    if (const auto* probe = node.as<Find>()) keys.push_back(probe->key.type());
  });
  for (std::vector<Type> given = {program.type()}; !given.empty();) {
    const Type type = given.back();
    given.pop_back();
    if (type.is_dictionary()) keys.push_back(type.key());
    std::ranges::copy(child_types(type), std::back_inserter(given));
  }
  return keys;
}

// Whether the node's own work is more than the host may do: it touches elements, or needs the same maths
// library as the loops.
bool needs_kernel(const Expr& expr) {
  if (const auto* unary = expr.as<Unary>()) return is_transcendental(unary->op);
  if (const auto* binary = expr.as<Binary>()) return is_transcendental(binary->op);
  if (expr.as<MakeVector>() != nullptr) return !is_flat(expr.type().element());
  return expr.as<Find>() != nullptr || expr.as<Hash>() != nullptr || expr.as<Extern>() != nullptr ||
         expr.as<Iterate>() != nullptr || expr.as<Bytewise>() != nullptr;
}

/// `is_whole` says that the builder is new, and that its result is taken at once.
Target choose_target(const BuilderType& builder, const Merges& merges, bool is_whole, bool is_alone,
                     const std::optional<Expr>& argument) {
  const bool can_replay = is_whole && is_alone;
  if (builder.kind == BuilderKind::reduce) return {builder, Strategy::reduce};
  if (builder.kind == BuilderKind::indexed) return {builder, Strategy::copies, argument};
  if (builder.kind == BuilderKind::hashed) return {builder, Strategy::hash};
  if (builder.kind == BuilderKind::partition)
    return {builder, can_replay ? Strategy::partition : Strategy::append, argument};
  if (!merges.count || !is_flat(builder.value)) return {builder, Strategy::append};
  return {builder, builder.kind == BuilderKind::scan && can_replay ? Strategy::scan : Strategy::store,
          merges.count};
}

// Whether it appends the elements of one vector as they are, and they hold vectors.
bool only_appends_rows(const For& loop) {
  const BuilderType* builder = as_builder(loop.builder.type());
  const auto* site = loop.body.body.as<Merge>();
  return builder != nullptr && builder->kind == BuilderKind::append && !is_flat(builder->value) &&
         loop.inputs.size() == 1 && site != nullptr && site->builder.is(loop.builder_parameter()) &&
         site->value.is(loop.element(0));
}

class Planner {
 public:
  Planner(const Lambda& program, Machine machine)
      : machine_(machine), probed_keys_(probed_keys(program.body)) {}

  Plan plan(const Expr& expr) {
    return plan_of([&] { return lower(expr); });
  }

 private:
  Plan plan_of(const std::function<Expr()>& add_steps) {
    std::vector<Step> outer = std::exchange(steps_, {});
    Expr result = add_steps();
    Plan inner{std::exchange(steps_, std::move(outer)), std::move(result)};
    mark_lifetimes(inner);
    return inner;
  }

  // Adds the steps that `expr` needs, and gives the host expression for its value or its builders' state.
  Expr lower(const Expr& expr) {
    if (const auto state = states_.find(expr); state != states_.end()) return state->second;
    return std::visit([&](const auto& node) { return lower(expr, node); }, expr.data().node);
  }

  Expr named(const Expr& host) { return is_atom(host) ? host : add("t", host.type(), HostStep{host}); }

  Expr add(std::string name, const Type& type, Step::Action action) {
    steps_.push_back({variable(std::move(name), type), std::move(action)});
    return steps_.back().output;
  }

  Expr with_operands(const Expr& expr, const Rewrite& rewrite) {
    return map_parts(
        expr, [&](const Expr& operand) { return rewrite(lower(operand)); },
        [](const Lambda& same) { return same; });
  }

  Expr with_named_operands(const Expr& expr) {
    return with_operands(expr, [this](const Expr& host) { return named(host); });
  }

  Captures capture(const Exprs& variables) {
    Captures captures{variables, variables};
    for (Expr& value : captures.values) value = lower(value);
    return captures;
  }

  Expr lower(const Expr& expr, const auto& /*node*/) {
    if (!needs_kernel(expr)) return with_operands(expr, [](const Expr& host) { return host; });
    return add_task(with_named_operands(expr));
  }

  Expr add_task(const Expr& code) {
    return add("t", code.type(), TaskStep{code, capture(free_variables(code))});
  }

  Expr lower(const Expr& expr, const Sort& /*node*/) {
    const Expr whole = with_named_operands(expr);
    const Sort& sort = *whole.as<Sort>();
    SortStep step = sort_step(length(sort.vector), [&](const Rewrite& sorted) { return sorted(whole); });
    if (const auto key = machine_ == Machine::cpu ? find_sort_key(sort) : std::nullopt)
      step.by_numbers =
          std::make_shared<const Plan>(plan_of([&] { return sort_by_numbers(sort.vector, *key); }));
    return add("sorted", expr.type(), std::move(step));
  }

  // `plan_around` is given a function that plans a sort of an atom, and adds any steps that go with it.
  SortStep sort_step(const Expr& count, const std::function<Expr(const Rewrite&)>& plan_around) {
    const Expr bits = variable("bits", ScalarKind::i64);
    const auto planned = [&](const Rewrite& sorted) {
      return std::make_shared<const Plan>(plan_of([&] { return plan_around(sorted); }));
    };
    const auto in_parallel = [&](const Expr& whole) {
      const Sort& sort = *whole.as<Sort>();
      return lower(machine_ == Machine::gpu ? sort_by_merging(sort)
                                            : sort_in_buckets(sort, add_task(draw_splitters(sort, bits))));
    };
    return {count, bits, planned([&](const Expr& whole) { return add_task(whole); }), planned(in_parallel)};
  }

  Expr add_argsort(const Argsort& argsort) {
    const Type positions = Type::vector(ScalarKind::i64);
    SortStep step = sort_step(lower(argsort.length), [&](const Rewrite& sorted) {
      const Expr numbered = named(lower(refresh(argsort.numbered)));
      const Expr in_order = named(sorted(refresh(make(Sort{numbered, argsort.compare}))));
      return lower(ops::map(in_order, [&](const Expr& x) { return x[argsort.field]; }));
    });
    step.by_numbers = std::make_shared<const Plan>(plan_of([&] {
      return add("positions", positions, NumberSortStep{named(lower(argsort.keys)), argsort.order});
    }));
    return add("positions", positions, std::move(step));
  }

  Expr sort_by_numbers(const Expr& vector, const SortKey& key) {
    if (!key.order.gives_positions) return add("numbers", vector.type(), NumberSortStep{vector, key.order});
    const Expr numbers = named(lower(ops::map(vector, [&](const Expr& x) { return key.of(x); })));
    const Expr positions =
        add("positions", Type::vector(ScalarKind::i64), NumberSortStep{numbers, key.order});
    return lower(ops::map(positions, [&](const Expr& i) { return lookup(vector, i); }));
  }

  Expr lower(const Expr& expr, const MatMul& /*node*/) {
    const Expr product = with_named_operands(expr);
    const Expr loops = lower_product(*product.as<MatMul>());
    if (machine_ == Machine::gpu) return lower(loops);
    return add("product", expr.type(), ProductStep{product, std::make_shared<const Plan>(plan(loops))});
  }

  Expr lower(const Expr& /*expr*/, const Let& block) {
    const Let node = machine_ == Machine::cpu ? with_argsorts_joined(block) : block;
    for (const auto& [variable, value] : node.bindings) {
      const std::size_t before = steps_.size();
      const Expr host = lower(value);
      if (steps_.size() > before && steps_.back().output.is(host) && !holds_builder(value.type())) {
        steps_.back().output = variable;
      } else {
        steps_.push_back({state_variable(variable), HostStep{host}});
      }
    }
    return lower(node.body);
  }

  Expr state_variable(const Expr& variable) {
    if (!holds_builder(variable.type())) return variable;
    const Expr state = ir::variable(variable.as<Variable>()->name, state_type(variable.type()));
    return states_.insert_or_assign(variable, state).first->second;
  }

  Expr lower(const Expr& expr, const If& node) {
    const Expr condition = lower(node.condition);
    const auto on_true = std::make_shared<const Plan>(plan(node.on_true.body));
    const auto on_false = std::make_shared<const Plan>(plan(node.on_false.body));
    if (on_true->steps.empty() && on_false->steps.empty())
      return if_else(condition, on_true->result, on_false->result);
    return add("chosen", state_type(expr.type()), BranchStep{condition, on_true, on_false});
  }

  Expr lower(const Expr& expr, const Iterate& node) {
    if (!contains<For>(node.step.body) && !contains<MatMul>(node.step.body))
      return holds_builder(expr.type()) ? lower(as_one_iteration(node, once_)) : lower(expr, expr);
    const Expr initial = lower(node.initial);
    const Expr state = state_variable(node.step.parameters[0]);
    return add("last", state.type(),
               RepeatStep{initial, state, std::make_shared<const Plan>(plan(node.step.body))});
  }

  Expr lower(const Expr& expr, const Segments& /*node*/) {
    const auto [offsets, values] = *with_named_operands(expr).as<Segments>();
    named(lower(check_offsets(offsets, values)));
    return add("segments", expr.type(), SegmentsStep{offsets, values});
  }

  Expr lower(const Expr& expr, const NewBuilder& /*node*/) {
    return initial_state(*as_builder(expr.type()), with_named_operands(expr).as<NewBuilder>()->arguments);
  }

  Expr lower(const Expr& /*expr*/, const Merge& node) {
    const Expr value = named(lower(node.value));
    return lower(for_each(once_, node.builder,
                          [&](const Expr& b, const Expr&, const Expr&) { return merge(b, value); }));
  }

  Expr lower(const Expr& expr, const For& node) {
    const Exprs states = builder_parts(expr.type(), named(lower(node.builder)));
    if (machine_ == Machine::cpu && only_appends_rows(node))
      return add("chain", states[0].type(), ChainStep{states[0], named_input(node.inputs[0])});
    const LoopStep step = loop_step(node, states, false);
    const Expr outputs = add_loop(step);
    return for_each_builder(expr.type(),
                            [&](std::size_t i) { return resume(step.targets[i], states[i], outputs[i]); });
  }

  Expr lower(const Expr& expr, const Result& node) {
    if (const auto argsort = machine_ == Machine::cpu ? as_argsort(expr) : std::nullopt)
      return add_argsort(*argsort);
    if (const For* rows = appending_loop(expr);
        rows != nullptr && machine_ == Machine::cpu && !is_splitting_ && suits_column_loops(*rows))
      return by_columns(*rows);
    const Type& builders = node.builder.type();
    const std::vector<BuilderType> types = builders_in(builders);
    const For* loop = whole_loop(expr);
    if (loop == nullptr) {
      const Exprs states = builder_parts(builders, named(lower(node.builder)));
      return for_each_builder(builders, [&](std::size_t i) { return finish(types[i], states[i]); });
    }
    const Exprs states = builder_parts(builders, lower(loop->builder));
    const LoopStep step = loop_step(*loop, states, true);
    const Expr outputs = add_loop(step);
    return for_each_builder(builders, [&](std::size_t i) {
      const Target& target = step.targets[i];
      if (target.is_probed) return add("index", outputs[i].type(), IndexStep{outputs[i]});
      if (target.strategy != Strategy::store && target.strategy != Strategy::append) return outputs[i];
      return finish(types[i], types[i].kind == BuilderKind::partition
                                  ? tuple({outputs[i], groups_of(states[i])})
                                  : outputs[i]);
    });
  }

  Expr by_columns(For loop) {
    for (Expr& input : loop.inputs) input = named_input(input);
    const auto view = [this](const Expr& vector, std::size_t field) {
      return add("column", Type::vector(vector.type().element().fields()[field]), FieldStep{vector, field});
    };
    // Chunks that end in different places would cut the columns into many pieces.
    const auto name = [this](const Expr& value) {
      const Expr planned = named(lower(value));
      const bool is_in_chunks = value.as<Result>() != nullptr && !is_flat(value.type().element());
      return is_in_chunks ? add("packed", planned.type(), PackStep{planned}) : planned;
    };
    is_splitting_ = true;
    const Exprs columns = column_loops(loop, view, name);
    is_splitting_ = false;
    return zip(columns);
  }

  Expr named_input(const Expr& input) {
    return input.as<Range>() != nullptr ? with_named_operands(input) : named(lower(input));
  }

  static Expr groups_of(const Expr& state) {
    const auto* written = state.as<MakeStruct>();
    return written != nullptr ? written->values[1] : state[1];
  }

  // It pays if the loop meets each entry a few times.
  Expr tabulated(const Expr& table, const Expr& values, const Expr& rows) {
    constexpr std::int64_t kFewestUses = 4;
    const Expr none = ops::empty_vector(values.type().element());
    return add("tabulated", values.type(),
               BranchStep{length(table) < rows / kFewestUses, std::make_shared<const Plan>(plan(values)),
                          std::make_shared<const Plan>(plan(none)), true});
  }

  LoopStep loop_step(For loop, const Exprs& states, bool is_whole) {
    Exprs ranges;
    for (Expr& input : loop.inputs) {
      input = named_input(input);
      if (input.as<Range>() != nullptr) ranges.push_back(input);
    }
    const Expr rows = common_length(loop.inputs);
    if (machine_ == Machine::cpu) {
      loop = with_lookups_tabulated(
          loop, [&](const Expr& table, const Expr& values) { return tabulated(table, values, rows); });
    }
    ranges.insert(ranges.begin(), loop.body.body);
    LoopStep step{loop, rows, capture(free_variables(Lambda{loop.body.parameters, tuple(ranges)}))};
    step.has_positions = !loop.inputs[0].is(once_);
    step.has_runs = !lane_obstacle(loop, Machine::cpu) && !Runs(loop).cuts().empty();
    if (const std::optional<Expr> work = inner_work(loop)) step.inner_work = lower(*work);
    const std::vector<BuilderType> builders = builders_in(loop.builder.type());
    const std::vector<Merges> merges = count_merges(loop);
    for (std::size_t i = 0; i < builders.size(); ++i) {
      const Expr argument = builders[i].kind == BuilderKind::partition ? groups_of(states[i]) : states[i];
      Merges counted = merges[i];
      if (counted.count) counted.count = lower(*counted.count);
      step.targets.push_back(choose_target(builders[i], counted, is_whole, builders.size() == 1, argument));
      step.targets[i].is_probed = is_whole && builders[i].kind == BuilderKind::hashed &&
                                  std::ranges::find(probed_keys_, builders[i].key) != probed_keys_.end();
    }
    return step;
  }

  Expr add_loop(const LoopStep& step) {
    std::vector<Type> outputs;
    for (const Target& target : step.targets) outputs.push_back(target.output());
    return add("loop", Type::structure(std::move(outputs)), step);
  }

  // The ordered merge: the state after a loop, from the state before it and the loop's own output.
  Expr resume(const Target& target, const Expr& state, const Expr& output) {
    const auto chain = [&](const Expr& first, const Expr& second) {
      return add("chain", first.type(), ChainStep{first, second});
    };
    // clang-format off
    switch (target.builder.kind) {
      case BuilderKind::reduce: return combine_code(target.builder, state, output);
      case BuilderKind::indexed: return output;
      case BuilderKind::hashed: return chain(state, entries(output));
      case BuilderKind::partition: return tuple({chain(state[0], output), state[1]});
      default: return chain(state, output);
    }
    // clang-format on
  }

  Expr finish(const BuilderType& builder, const Expr& state) {
    const auto replay = [&](const Expr& merged, Exprs arguments) {
      for (Expr& argument : arguments) argument = named(argument);
      return lower(
          ops::collect(named(merged), make(NewBuilder{builder_type(builder), std::move(arguments)})));
    };
    if (builder.kind == BuilderKind::partition) return replay(state[0], {state[1]});
    return builder.kind == BuilderKind::scan || builder.kind == BuilderKind::hashed ? replay(state, {})
                                                                                    : state;
  }

  Machine machine_;
  std::vector<Type> probed_keys_;
  Expr once_ = range(integer(1));  ///< The input of the loops that only hand builders to a kernel.
  bool is_splitting_ = false;
  std::vector<Step> steps_;
  ExprMap<Expr> states_;  ///< For each variable that holds builders, the one that holds their state.
};

}  // namespace

Plan make_plan(const Lambda& program, Machine machine) {
  return Planner(program, machine).plan(program.body);
}

Plan make_serial_plan(const Lambda& program) {
  const Expr output = variable("t", program.body.type());
  return {{{output, TaskStep{program.body, {program.parameters, program.parameters}}}}, output};
}

}  // namespace spotweld::compiler
