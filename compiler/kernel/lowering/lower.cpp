#include "compiler/kernel/lowering/lower.h"

#include "compiler/kernel/lowering/sink.h"
#include "compiler/kernel/lowering/step_inputs.h"

namespace spotweld::compiler::kernel {
namespace {

const Type& nothing() {
  static const Type* const kNothing = new Type(Type::structure({}));
  return *kNothing;
}

bool stages(const Target& target, Sweep sweep) {
  return (sweep == Sweep::stage && target.strategy == Strategy::copies) ||
         (target.strategy == Strategy::append && target.builder.is_keyed());
}

/// `is_first` is true in a task's first morsel, which sets up the memory that the sink was given.
SinkPointer block_sink(Code& code, const Target& target, Sweep sweep, const Item& given, Operand is_first) {
  ir::BuilderType builder = target.builder;
  const auto filled = [&](const Type& element, const Operands& scalars, const Item& memory) {
    Buffer buffer(code, element, memory);
    code.branch(is_first,
                [&] { code.lane_for(memory.length(), [&](Operand i) { buffer.store(code, i, scalars); }); });
    return buffer;
  };
  if (sweep == Sweep::diagnose) {
    const bool has_limit =
        builder.kind == ir::BuilderKind::indexed || builder.kind == ir::BuilderKind::partition;
    return checking_sink(builder, has_limit ? std::optional(given.operand) : std::nullopt);
  }
  if (stages(target, sweep)) return staging_sink(code, builder, given.operand);
  switch (target.strategy) {
    case Strategy::store:
      return append_sink(Buffer(code, builder.merged(), given));
    case Strategy::append:
      return append_sink(Buffer(code, builder.merged()));
    case Strategy::copies:
      return indexed_sink(code, builder, filled(builder.value, identities(code, builder), given),
                          given.length());
    case Strategy::partition: {
      if (sweep == Sweep::build)
        return scatter_sink(given.fields[0], Buffer(code, builder.value, given.fields[1]));
      const Buckets buckets{given.fields[0], given.fields[1].operand, given.fields[2].operand};
      if (sweep == Sweep::stage) return bucket_sink(buckets, given.fields[3]);
      return tally_sink(buckets);
    }
    case Strategy::scan:
      if (sweep == Sweep::build)
        return scan_sink(code, builder, Buffer(code, builder.total(), given.fields[1]),
                         scalars(given.fields[0]));
      builder.kind = ir::BuilderKind::reduce;
      break;
    case Strategy::hash:
      return hashed_sink(code, builder, given.operand);
    case Strategy::reduce:
      break;
  }
  return make_sink(code, builder, {});
}

Type partition_argument(const Type& value, Sweep sweep) {
  const Type number = ScalarKind::i64;
  const Type numbers = Type::vector(number);
  const Type pairs = Type::vector(Type::structure({ScalarKind::u16, value}));
  // clang-format off
  switch (sweep) {
    case Sweep::count: return Type::structure({numbers, number, number});
    case Sweep::stage: return Type::structure({numbers, number, number, pairs});
    case Sweep::settle: return Type::structure({pairs, number});
    default: return Type::structure({numbers, Type::vector(value)});
  }
  // clang-format on
}

Kernel lower_settling(const Target& target, const Layout& layout) {
  Code code(false);
  const Item given = ArgumentReader(code, layout).read(sink_argument(target, Sweep::settle));
  const Item& pairs = given.fields[0];
  const Item groups = grouped(code, target.builder.value, pairs, given.fields[1].operand);
  code.lane_for(pairs.length(), [&](Operand i) {
    store_element(code, pairs.storage.children[1], i,
                  scalars(load_element(code, groups.storage.children[0], i)));
  });
  const std::size_t output_words = write_output(
      code, Item::vector(groups.length(), Storage::packed(ScalarKind::i64, groups.storage.address)));
  Kernel kernel = std::move(code).finish();
  kernel.output_words = output_words;
  return kernel;
}

}  // namespace

Type sink_argument(const Target& target, Sweep sweep) {
  if (sweep == Sweep::diagnose || stages(target, sweep)) return ScalarKind::i64;
  const Type values = Type::vector(target.builder.total());
  // clang-format off
  switch (target.strategy) {
    case Strategy::store: return target.output();
    case Strategy::copies: return values;
    case Strategy::hash: return ScalarKind::i64;
    case Strategy::scan: return sweep == Sweep::count ? nothing() : Type::structure({target.builder.value, values});
    case Strategy::partition: return partition_argument(target.builder.value, sweep);
    default: return nothing();
  }
  // clang-format on
}

bool fills_argument(const Target& target, Sweep sweep) {
  const Strategy strategy = target.strategy;
  return strategy == Strategy::store || strategy == Strategy::partition ||
         (sweep == Sweep::build && (strategy == Strategy::scan || strategy == Strategy::copies));
}

Type sink_output(const Target& target, Sweep sweep) {
  if (sweep == Sweep::settle) return Type::vector(ScalarKind::i64);
  if (sweep == Sweep::diagnose || fills_argument(target, sweep)) return nothing();
  if (target.strategy == Strategy::copies) return Type::vector(target.builder.merged());
  return target.strategy == Strategy::scan ? target.builder.value : target.output();
}

Kernel lower_step(const TaskStep& step, Sweep sweep, const Layout& layout) {
  Code code(sweep == Sweep::diagnose);
  ExpressionLowering lowering(code, true);
  ArgumentReader arguments(code, layout);
  bind_captures(lowering, arguments, step.captures);
  for (const TaskStep::Store& store : step.stores) {
    const Type& element = ir::as_builder(store.builder.type())->value;
    lowering.bind(store.builder,
                  Item::builder(append_sink(Buffer(code, element, arguments.read(Type::vector(element))))));
  }
  const std::size_t output_words = write_output(code, lowering.lower(step.code));
  Kernel kernel = std::move(code).finish();
  kernel.output_words = output_words;
  return kernel;
}

Kernel lower_step(const LoopStep& step, Sweep sweep, const Layout& layout) {
  if (sweep == Sweep::settle) return lower_settling(step.targets[0], layout);
  Code code(sweep == Sweep::diagnose);
  ExpressionLowering lowering(code, runs_checks(step, sweep));
  ArgumentReader arguments(code, layout);
  bind_captures(lowering, arguments, step.captures);
  std::vector<Item> given;
  for (const Target& target : step.targets) given.push_back(arguments.read(sink_argument(target, sweep)));
  const Operand first = arguments.read(ScalarKind::i64).operand;
  const Operand count = arguments.read(ScalarKind::i64).operand;
  const Operand resumes = arguments.read(ScalarKind::boolean).operand;
  const Operand is_first = arguments.read(ScalarKind::boolean).operand;
  const auto sources = read_loop_inputs(lowering, arguments, step.loop);

  std::vector<SinkPointer> sinks;
  std::vector<Local> state;
  const Item builder = shaped(step.loop.builder.type(), [&](const Type&) {
    sinks.push_back(block_sink(code, step.targets[sinks.size()], sweep, given[sinks.size()], is_first));
    sinks.back()->for_each_local([&](Local& local) { state.push_back(local); });
    return Item::builder(sinks.back());
  });
  const Operand saved = code.parameter(kState);
  code.branch(resumes, [&] {
    for (std::size_t i = 0; i < state.size(); ++i)
      code.assign(state[i], code.load_word(state[i].slot.kind, saved, i));
  });
  lowering.run_loop(step.loop, sources, {first, count, true, step.has_positions}, builder);
  for (std::size_t i = 0; i < state.size(); ++i) code.store_word(saved, i, code.read(state[i]));

  Item outputs;
  for (std::size_t i = 0; i < sinks.size(); ++i) {
    if (sink_output(step.targets[i], sweep) != nothing()) outputs.fields.push_back(sinks[i]->result(code));
  }
  const std::size_t output_words = write_output(code, outputs);
  Kernel kernel = std::move(code).finish();
  kernel.state_words = state.size();
  kernel.output_words = output_words;
  return kernel;
}

}  // namespace spotweld::compiler::kernel
