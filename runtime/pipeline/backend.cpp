#include "runtime/pipeline/backend.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "compiler/explain/print_plan.h"
#include "compiler/plan/planner.h"
#include "ir/core/print.h"
#include "ir/core/traverse.h"
#include "ir/graph/key.h"
#include "runtime/memory/out_of_memory.h"
#include "runtime/pipeline/indexing.h"
#include "runtime/pipeline/packing.h"
#include "runtime/pipeline/products.h"
#include "runtime/sorting/number_sort.h"
#include "runtime/sources/loading.h"
#include "runtime/sources/reordering.h"

namespace spotweld::runtime {

using ir::Value;

namespace {

// Measured, as the growth of the heap over many programs.
constexpr std::int64_t kBytesPerPlan = 2048;
constexpr std::int64_t kBytesPerNode = 256;
// Binding a graph again costs far less than compiling, so programs take only one part in so many of the
// cache.
constexpr std::int64_t kShareOfPrograms = 4;

std::int64_t cached_size(const std::string& key, const ir::Lambda& program) {
  std::int64_t bytes = kBytesPerPlan + std::ssize(key);
  for_each_node(program.body, [&](const ir::Expr&) { bytes += kBytesPerNode; });
  return bytes;
}

// What a user would call the step, or null if it only holds others.
const char* operation_of(const compiler::Step::Action& action) {
  if (std::holds_alternative<compiler::SortStep>(action)) return "sort";
  if (std::holds_alternative<compiler::IndexStep>(action)) return "index";
  if (std::holds_alternative<compiler::SegmentsStep>(action)) return "segments";
  if (std::holds_alternative<compiler::PackStep>(action)) return "append";
  if (std::holds_alternative<compiler::ProductStep>(action)) return "matmul";
  if (std::holds_alternative<compiler::TaskStep>(action)) return "task";
  const auto* loop = std::get_if<compiler::LoopStep>(&action);
  return loop == nullptr ? nullptr : compiler::operation_of(*loop);
}

}  // namespace

Destination Frame::destination_of(const compiler::Target& target) const {
  if (const auto given = destinations.find(&target); given != destinations.end()) return given->second;
  return {.spilling = executable.result_targets.contains(&target) ? result_spilling : Spilling::if_short};
}

void Frame::set(const ir::Expr& variable, Value value) {
  values.insert_or_assign(variable, std::move(value));
  copies.erase(variable);
}

void Frame::erase(const ir::Expr& variable) {
  values.erase(variable);
  copies.erase(variable);
}

// Only ranges, and vectors that disagree, need the interpreter.
std::int64_t Frame::length_of(const compiler::LoopStep& step) {
  std::optional<std::int64_t> length;
  for (const ir::Expr& input : step.loop.inputs) {
    if (input.as<ir::Range>() != nullptr) return evaluate(step.length).integer();
    const std::int64_t own = values.at(input).vector().length();
    if (std::exchange(length, own).value_or(own) != own) return evaluate(step.length).integer();
  }
  return *length;
}

std::vector<ir::Vector> Frame::stored_inputs(const compiler::LoopStep& step) const {
  std::vector<ir::Vector> inputs;
  inputs.reserve(step.loop.inputs.size());
  for (const ir::Expr& input : step.loop.inputs) {
    if (input.as<ir::Range>() == nullptr) inputs.push_back(values.at(input).vector());
  }
  return inputs;
}

class Backend::StepRunner {
 public:
  StepRunner(Backend& backend, Frame& frame) : backend_(backend), frame_(frame) {}

  Value operator()(const compiler::HostStep& step) const { return frame_.evaluate(step.value); }
  Value operator()(const compiler::TaskStep& step) const { return backend_.run_step(step, frame_); }

  Value operator()(const compiler::LoopStep& step) const {
    if (std::optional<Reordering> other = with_inputs_reordered(step, frame_.values, backend_.machine())) {
      try {
        Frame reordered{.executable = frame_.executable,
                        .values = std::move(other->values),
                        .order = std::move(other->order)};
        return backend_.run_step(step, reordered);
      } catch (const Error& error) {
        // Only a run in the true order finds the first position that fails.
        if (!error.position()) throw;
      }
    }
    backend_.load_long_blocks(step, frame_, backend_.host().memory.limit() / 4);
    return backend_.run_step(step, frame_);
  }

  Value operator()(const compiler::ChainStep& step) const {
    return ir::chain(std::array{frame_.evaluate(step.first).vector(), frame_.evaluate(step.second).vector()});
  }

  Value operator()(const compiler::FieldStep& step) const {
    return field_of(frame_.evaluate(step.vector).vector(), step.field);
  }

  Value operator()(const compiler::PackStep& step) const { return ir::Vector(whole(step.vector)); }

  Value operator()(const compiler::SegmentsStep& step) const {
    const ir::Chunk offsets = whole(step.offsets);
    // Values that lie in a source stay there, for the loops over the segments to read.
    const ir::Vector given = frame_.evaluate(step.values).vector();
    ir::Chunk values = given.chunks().size() == 1 ? given.chunks()[0] : whole(step.values);
    return ir::Vector(ir::Chunk{ir::Form::vectors, offsets.length - 1, offsets.column, {std::move(values)}});
  }

  Value operator()(const compiler::IndexStep& step) const {
    return with_index(backend_, frame_.evaluate(step.dictionary), step.dictionary.type());
  }

  Value operator()(const compiler::BranchStep& step) const {
    if (frame_.evaluate(step.condition).scalar().as<bool>()) {
      if (!step.is_speculative) return backend_.run_plan(*step.on_true, frame_);
      if (std::optional<Value> value = attempt(*step.on_true)) return std::move(*value);
    }
    return backend_.run_plan(*step.on_false, frame_);
  }

  Value operator()(const compiler::NumberSortStep& step) const {
    const ir::Chunk numbers = whole(step.numbers);
    const Host& host = backend_.host();
    ir::Chunk sorted = host.memory.allocate(step.order.output(), numbers.length);
    sort_numbers({numbers.column.data, numbers.length, numbers.column.stride}, step.order,
                 writable<std::byte>(sorted.column), SortTeam(host.memory, frame_.watch, host.executor));
    return ir::Vector(std::move(sorted));
  }

  Value operator()(const compiler::SortStep& step) const {
    if (step.by_numbers && has_room_for_numbers(step)) return backend_.run_plan(*step.by_numbers, frame_);
    const std::int64_t bits = backend_.partition_bits();
    if ((frame_.evaluate(step.length).integer() >> bits) < 2) return backend_.run_plan(*step.whole, frame_);
    frame_.set(step.partition_bits, ir::Scalar::of(bits));
    try {
      return backend_.run_plan(*step.in_parallel, frame_);
    } catch (const Error& error) {
      // The comparison failed, on a pair or at a place that means nothing to the user.
      if (!ir::is_failure_of_program(error.code())) throw;
      return backend_.run_plan(*step.whole, frame_);
    }
  }

  Value operator()(const compiler::ProductStep& step) const {
    std::optional<ir::Vector> product = multiply(backend_, *step.product.as<ir::MatMul>(), frame_);
    return product ? std::move(*product) : backend_.run_plan(*step.loops, frame_);
  }

  Value operator()(const compiler::RepeatStep& step) const {
    Value state = frame_.evaluate(step.initial);
    for (bool again = true; again;) {
      poll(frame_.watch);
      frame_.set(step.state, std::move(state));
      const Value next = backend_.run_plan(*step.body, frame_);
      state = next.fields()[0];
      again = next.fields()[1].scalar().as<bool>();
    }
    frame_.erase(step.state);
    return state;
  }

 private:
  // The plan may meet values that the program itself never would, and so may fail or never end.
  [[nodiscard]] std::optional<Value> attempt(const compiler::Plan& plan) const {
    constexpr std::chrono::seconds kLongestAttempt(5);
    ir::Watch* const outer = frame_.watch;
    const Control control{.deadline = std::chrono::steady_clock::now() + kLongestAttempt,
                          .on_progress =
                              [outer](const Progress& /*own*/) {
                                poll(outer);
                                return true;
                              },
                          .progress_interval = std::chrono::milliseconds(1)};
    try {
      const ir::Watch watch(control);
      Frame own{.executable = frame_.executable, .values = frame_.values};
      return backend_.run_plan(plan, own);
    } catch (const Error& error) {
      poll(outer);
      const ErrorCode code = error.code();
      if (!ir::is_failure_of_program(code) && code != ErrorCode::deadline_exceeded &&
          code != ErrorCode::out_of_memory)
        throw;
      return std::nullopt;
    }
  }

  // At most, it holds a copy of the elements, and three words for each: its key, its position and scratch
  // space.
  [[nodiscard]] bool has_room_for_numbers(const compiler::SortStep& step) const {
    const Type& element = step.by_numbers->result.type().element();
    const std::int64_t each = (ir::is_flat(element) ? flat_size(element) : 8) + 24;
    const std::int64_t length = frame_.evaluate(step.length).integer();
    const Memory& memory = backend_.host().memory;
    return length <= memory.limit() / 2 / each && !memory.is_short_of(length * each);
  }

  [[nodiscard]] ir::Chunk whole(const ir::Expr& vector) const {
    return backend_.join(frame_.evaluate(vector), vector.type()).vector().chunks()[0];
  }

  Backend& backend_;
  Frame& frame_;
};

std::shared_ptr<const Executable> Backend::prepare(const ir::Lambda& program,
                                                   const compiler::PassSelection& passes) {
  return prepare(program, key_of_program(program), passes, false);
}

std::shared_ptr<const Executable> Backend::prepare(const BoundProgram& bound,
                                                   const compiler::PassSelection& passes) {
  return prepare(bound.program, bound.key, passes, false);
}

std::shared_ptr<const BoundProgram> Backend::program_of(const std::string& structure,
                                                        const std::function<ir::Lambda()>& bind) {
  bool is_new = false;
  auto bound = programs_.get(structure, [&] {
    BoundProgram made{bind()};
    made.key = key_of_program(made.program);
    made.bytes = cached_size(structure, made.program) + std::ssize(made.key);
    is_new = true;
    return std::make_shared<const BoundProgram>(std::move(made));
  });
  if (is_new) trim_cache();
  return bound;
}

std::shared_ptr<const Executable> Backend::prepare(const ir::Lambda& program, const std::string& key,
                                                   const compiler::PassSelection& passes, bool is_serial) {
  const std::string how = is_serial ? "serial"
                          : passes  ? fmt::format("passes {}", fmt::join(*passes, ","))
                                    : "";
  const auto make = [&] {
    const auto start = Journal::Clock::now();
    const ir::Lambda optimized = compiler::optimize(program, passes, machine_);
    auto made =
        std::make_shared<const Executable>(optimized, is_serial ? compiler::make_serial_plan(optimized)
                                                                : compiler::make_plan(optimized, machine_));
    const std::string name = host_.journal.program_planned(start);
    host_.journal.dump(name + ".weld", [&] { return to_text(program) + '\n'; });
    host_.journal.dump(name + ".plan",
                       [&] { return to_text(made->plan, optimized.parameters, {}, machine_); });
    return made;
  };
  return prepare(how + '\n' + key, std::ref(make));
}

std::shared_ptr<const Executable> Backend::prepare(
    const std::string& key, const std::function<std::shared_ptr<const Executable>()>& make) {
  bool is_new = false;
  auto executable = executables_.get(key, [&] {
    const Profiler::Compiling compiling(Profiler::current());
    auto made = make();
    made->bytes += cached_size(key, made->program);
    is_new = true;
    return made;
  });
  if (is_new) trim_cache();
  return executable;
}

void Backend::trim_cache() {
  std::int64_t bytes = programs_.keep_within(host_.cache_limit / kShareOfPrograms,
                                             [](const BoundProgram& bound) { return bound.bytes; });
  bytes += executables_.keep_within(host_.cache_limit - bytes,
                                    [](const Executable& executable) { return executable.bytes.load(); });
  programs_.prune();
  executables_.prune();
  host_.journal.add(&Statistics::cache_bytes, bytes - cached_bytes_.exchange(bytes));
}

Value Backend::run(const Executable& executable, std::span<const Value> arguments,
                   const Destination& destination) {
  const std::int64_t bytes = executable.bytes;
  Frame frame = start(executable, arguments);
  frame.destinations = share_out(executable.plan, destination);
  frame.result_spilling = destination.spilling;
  Value result = run_plan(executable.plan, frame);
  if (executable.bytes != bytes) trim_cache();
  return result;
}

Frame Backend::start(const Executable& executable, std::span<const Value> arguments) {
  Frame frame{executable, {}};
  for (std::size_t i = 0; i < arguments.size(); ++i)
    frame.values.emplace(executable.program.parameters[i], arguments[i]);
  return frame;
}

void Backend::run_steps(std::span<const compiler::Step> steps, Frame& frame) {
  for (const compiler::Step& step : steps) {
    poll(frame.watch);
    const Profiler::Mark began = frame.profiler != nullptr ? frame.profiler->mark() : Profiler::Mark();
    try {
      frame.set(step.output, std::visit(StepRunner(*this, frame), step.action));
    } catch (const OutOfMemory& error) {
      const char* operation = operation_of(step.action);
      throw operation == nullptr ? error : error.named(operation);
    }
    if (frame.profiler != nullptr) frame.profiler->step_ran(step, began, frame.values);
    for (const ir::Expr& variable : step.released) frame.erase(variable);
  }
}

void Backend::load_long_blocks(const compiler::LoopStep& step, Frame& frame, std::int64_t most_bytes) const {
  for (const ir::Expr& input : step.loop.inputs) {
    if (input.as<ir::Range>() != nullptr) continue;
    const ir::Vector& vector = frame.values.at(input).vector();
    if (has_long_blocks(vector, most_bytes))
      frame.set(input, loaded(vector, host_.memory, host_.executor, Spilling::if_short));
  }
}

Value Backend::run_plan(const compiler::Plan& plan, Frame& frame) {
  run_steps(plan.steps, frame);
  Value result = frame.evaluate(plan.result);
  for (const compiler::Step& step : plan.steps) frame.erase(step.output);
  return result;
}

Value Backend::deliver(const Value& value, const Type& type, Delivery delivery) {
  if (delivery == Delivery::view) return value;
  const Spilling spilling = spilling_of(delivery);
  try {
    return as_result(*this, loaded(value, type, host_.memory, host_.executor, spilling), type, spilling);
  } catch (const OutOfMemory& error) {
    throw error.named("result");
  }
}

Value Backend::join(const Value& value, const Type& type) {
  return unchunked(*this, loaded(value, type, host_.memory, host_.executor, Spilling::if_short), type);
}

Value Backend::run_helper(const ir::Lambda& program, std::span<const Value> arguments, Spilling spilling) {
  return run(*prepare(program, std::vector<std::string>()), arguments, {.spilling = spilling});
}

Value Backend::run_serial_helper(const ir::Lambda& program, std::span<const Value> arguments) {
  return run(*prepare(program, key_of_program(program), std::vector<std::string>(), true), arguments);
}

}  // namespace spotweld::runtime
