#include "runtime/cuda/loop_run.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "compiler/cuda/lower.h"
#include "compiler/cuda/sinks.h"
#include "runtime/cuda/dictionaries.h"
#include "runtime/cuda/partition.h"
#include "runtime/pipeline/packing.h"
#include "runtime/pipeline/workload.h"

namespace spotweld::runtime::cuda {
namespace {

using namespace compiler::cuda;
using compiler::LoopStep;
using compiler::kernel::Sweep;
using ir::Chunk;
using ir::Value;
using ir::Vector;

// These do not depend on the GPU, so that float totals do not either. Where a block has a cost of its own, a
// few waves of them keep the largest GPUs busy.
constexpr std::int64_t kMostCostlyBlocks = 2048;
constexpr std::int64_t kMostBlocks = 1 << 20;
constexpr std::int64_t kPlainGrain = 512;
constexpr std::int64_t kBalancedGrain = 128;

std::vector<std::int64_t> numbers_of(const LoopStep& step, const LoopOperands& operands) {
  std::vector<std::int64_t> numbers;
  for (const Value& operand : operands.operands) {
    const bool is_partition = step.targets[numbers.size()].builder.kind == ir::BuilderKind::partition;
    numbers.push_back(operand.is_vector() ? operand.vector().length() : operand.integer());
    if (is_partition && numbers.back() < 0)
      raise(ir::failures::group_count(), std::array{operand.scalar()}, std::nullopt);
  }
  return numbers;
}

/// One run of a parallel loop.
class LoopRun {
 public:
  LoopRun(DeviceBackend& device, const LoopStep& step, const Frame& frame, const LoopOperands& operands)
      : device_(device),
        step_(step),
        frame_(frame),
        operands_(operands),
        numbers_(numbers_of(step, operands)),
        schedule_(make_schedule(step, numbers_)) {}

  Value run() {
    const bool has_inner_loop = traits(step_.loop.body.body).has_loop;
    const bool is_costly = schedule_.has_totals() || !schedule_.has_lanes ||
                           std::ranges::count(schedule_.routes, Method::shared, &Route::method) > 0;
    const std::int64_t rows_at_once = schedule_.has_lanes || !has_inner_loop ? kLanes : 1;
    const std::int64_t grain = schedule_.is_balanced                    ? kBalancedGrain
                               : schedule_.has_lanes && !has_inner_loop ? kPlainGrain
                                                                        : rows_at_once;
    const std::int64_t work = schedule_.is_balanced
                                  ? Workload(operands_.inputs, operands_.length, has_inner_loop).total()
                                  : operands_.length;
    const Executor& executor = device_.host().executor;
    for (std::int64_t tasks = kTasksPerBlock * executor.grain(is_costly ? kMostCostlyBlocks : kMostBlocks);
         ;) {
      grid_ = Grid(work, std::min(grain, executor.grain(grain)), tasks);
      try {
        return finish(build());
      } catch (const NoScratch&) {
        if (grid_.share >= work) throw;
        tasks = runs_of(4, runs_of(grid_.share, work));
      }
    }
  }

 private:
  /// A route's memory.
  struct Outlet {
    Chunk vector;
    Chunk block_totals;
    Chunk task_totals;
  };

  // Gives each route's reduction, or the vector that it has written.
  Value::Fields build() {
    outlets_.clear();
    std::vector<Chunk> initial(schedule_.routes.size());
    for (const Route& route : schedule_.routes) {
      const Type total = route.total ? route.total->value : Type::structure({});
      outlets_.push_back(
          {Chunk::empty(route.element), device_.memory().allocate(total, grid_.blocks + 1),
           device_.memory().allocate(total, route.counts_first() ? grid_.blocks * kTasksPerBlock : 0)});
    }
    const Value::Fields counted = schedule_.counts_first() ? sweep(Sweep::count) : Value::Fields();
    for (std::size_t i = 0; i < outlets_.size(); ++i) {
      const Route& route = schedule_.routes[i];
      if (route.method == Method::append) {
        auto length = counted[i].fields().begin();
        outlets_[i].vector = allocate(route.element, (length++)->integer(), length);
      } else if (route.method == Method::atomic || route.method == Method::shared) {
        initial[i] = packed(operands_.operands[i], Type::vector(route.element));
        outlets_[i].vector = device_.memory().allocate(route.element, numbers_[i]);
      } else if (route.method != Method::reduce) {
        const std::int64_t length = element_count(operands_.length, route.is_staged ? 1 : numbers_[i]);
        outlets_[i].vector = device_.memory().allocate(route.element, length);
      }
    }
    Value::Fields built = sweep(Sweep::build, [&](Stream& stream) {
      for (std::size_t i = 0; i < outlets_.size(); ++i) copy(stream, outlets_[i].vector, initial[i]);
    });
    for (std::size_t i = 0; i < outlets_.size(); ++i) {
      if (schedule_.routes[i].method != Method::reduce) built[i] = Vector(outlets_[i].vector);
    }
    outlets_.clear();
    return built;
  }

  Value finish(Value::Fields built) {
    for (std::size_t i = 0; i < built.size(); ++i) {
      const Route& route = schedule_.routes[i];
      if (!route.is_staged) continue;
      const ir::BuilderType& builder = step_.targets[i].builder;
      Vector pairs = std::exchange(built[i], {}).vector();
      if (builder.kind == ir::BuilderKind::hashed) {
        built[i] = make_dictionary(device_, builder, pairs);
      } else if (builder.kind == ir::BuilderKind::indexed) {
        built[i] =
            merge_in_order(device_, std::move(pairs), route.element, builder, operands_.operands[i].vector());
      } else {
        built[i] = partition(device_, std::move(pairs), route.element, numbers_[i]);
      }
    }
    return built;
  }

  // `inner` has the lengths of what is inside the elements, in the order of `Buffer::lengths`.
  Chunk allocate(const Type& element, std::int64_t length, Value::Fields::const_iterator& inner) const {
    if (ir::is_flat(element)) return device_.memory().allocate(element, length);
    Chunk chunk{ir::form_of(element), length};
    const bool is_nested = chunk.form == ir::Form::vectors;
    for (const Type& child : ir::child_types(element))
      chunk.children.push_back(allocate(child, is_nested ? (inner++)->integer() : length, inner));
    // With no vectors, nothing would write their one offset.
    if (length == 0) return Chunk::empty(element);
    if (is_nested) {
      chunk.column = device_.memory().allocate(ScalarKind::i64, length + 1).column;
      chunk.column.is_result = false;  // A result has the narrowest offsets that serve.
    }
    return chunk;
  }

  [[nodiscard]] Chunk packed(const Value& vector, const Type& type) const {
    return as_result(device_, device_.join(vector, type), type).vector().chunks()[0];
  }

  static void copy(Stream& stream, const Chunk& to, const Chunk& from) {
    if (from.length == 0) return;
    if (to.form == ir::Form::scalars)
      stream.copy(writable<std::byte>(to.column), from.column.data, to.length * size_of(to.column.kind));
    for (std::size_t i = 0; i < to.children.size(); ++i) copy(stream, to.children[i], from.children[i]);
  }

  // Gives the grand total of each route that makes one in this sweep.
  Value::Fields sweep(Sweep which, const std::function<void(Stream&)>& prepare = [](Stream&) {}) {
    std::vector<Launch> launches = {loop_launch(which, 0)};
    Launch totals;
    for (std::size_t i = 0; i < outlets_.size(); ++i) {
      if (makes_total(schedule_.routes[i], which))
        totals.arguments.add(outlets_[i].block_totals, 0, grid_.blocks + 1);
    }
    if (!totals.arguments.words.empty()) {
      totals.kernel = &kernel(which, "totals", [&] { return lower_totals(schedule_, which); });
      launches.push_back(std::move(totals));
    }
    const Report report = device_.launcher().run(launches, prepare);
    if (const auto failure = report.failure()) diagnose(launches[0].kernel->sites.at(failure->site).failure);
    OutputReader reader(report.output(), nullptr);
    Value::Fields grand_totals;
    for (const Route& route : schedule_.routes)
      grand_totals.push_back(route.total && makes_total(route, which) ? reader.read(route.total->value)
                                                                      : Value());
    return grand_totals;
  }

  // All tasks look for a failure, and then the first that finds one runs alone, so that its details are kept.
  [[noreturn]] void diagnose(const ir::Failure& undiagnosed) {
    if (const auto first = device_.launcher().run(std::array{loop_launch(Sweep::diagnose, 0)}).failure()) {
      Launch alone = loop_launch(Sweep::diagnose, first->task);
      alone.blocks = 1;
      alone.threads = kLanes;
      raise_diagnosed(alone.kernel->sites.at(first->site), device_.launcher().run({&alone, 1}).diagnosis());
    }
    // The second run added floats in another order, and passed.
    raise(undiagnosed, {}, std::nullopt);
  }

  Launch loop_launch(Sweep which, std::int64_t first_task) {
    Arguments arguments;
    for (std::size_t i = 0; i < operands_.captures.size(); ++i)
      arguments.add(operands_.captures[i], step_.captures.variables[i].type());
    for (const std::int64_t number : {operands_.first, operands_.length, grid_.share, first_task})
      arguments.add(ir::Scalar::of(number));
    for (const Vector& input : operands_.inputs) arguments.add(input.chunks()[0], 0, input.length());
    const compiler::kernel::Layout layout = arguments.layout;
    for (std::size_t i = 0; const auto& [vector, block_totals, task_totals] : outlets_) {
      arguments.add(ir::Scalar::of(numbers_[i++]));
      for (const Chunk* part : {&vector, &block_totals, &task_totals}) arguments.add(*part, 0, part->length);
    }
    const auto lower = [&] { return lower_loop(step_, schedule_, which, layout); };
    return {&kernel(which, schedule_.variant() + layout, lower), std::move(arguments), grid_.blocks,
            kThreadsPerBlock};
  }

  const GpuKernel& kernel(Sweep which, const std::string& variant,
                          const std::function<compiler::kernel::Kernel()>& lower) {
    return frame_.kernel<GpuKernel>({&step_, which, fmt::format("{} {}", device_.gpu().number(), variant)},
                                    [&] { return device_.launcher().load(lower()); });
  }

  DeviceBackend& device_;
  const LoopStep& step_;
  const Frame& frame_;
  const LoopOperands& operands_;
  std::vector<std::int64_t> numbers_;
  Schedule schedule_;
  Grid grid_{0, 1, 1};
  std::vector<Outlet> outlets_;
};

}  // namespace

LoopOperands::LoopOperands(const LoopStep& step, Frame& frame,
                           const std::function<Value(const ir::Expr&)>& fetch)
    : length(frame.evaluate(step.length).integer()) {
  for (const ir::Expr& variable : step.captures.values) captures.push_back(fetch(variable));
  for (const ir::Expr& input : step.loop.inputs) {
    if (input.as<ir::Range>() == nullptr) inputs.push_back(fetch(input).vector());
  }
  for (const compiler::Target& target : step.targets)
    operands.push_back(target.operand ? frame.evaluate(*target.operand) : Value());
}

LoopOperands LoopOperands::part(Rows rows) const {
  LoopOperands some = *this;
  some.first += rows.first;
  some.length = rows.size();
  for (Vector& input : some.inputs) input = input.slice(rows.first, some.length);
  return some;
}

Value run_loop(DeviceBackend& device, const LoopStep& step, const Frame& frame,
               const LoopOperands& operands) {
  return LoopRun(device, step, frame, operands).run();
}

Value upload_and_run(DeviceBackend& device, const LoopStep& step, const Frame& frame, LoopOperands operands) {
  for (auto input = operands.inputs.begin(); const ir::Expr& variable : step.loop.inputs) {
    if (variable.as<ir::Range>() != nullptr) continue;
    *input = device.join(*input, variable.type()).vector();
    ++input;
  }
  return run_loop(device, step, frame, operands);
}

}  // namespace spotweld::runtime::cuda
