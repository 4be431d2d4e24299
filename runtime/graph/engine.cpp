#include "runtime/graph/engine.h"

#include <algorithm>

#include <fmt/format.h>

#include "compiler/plan/planner.h"
#include "compiler/plan/print_plan.h"
#include "ir/foreign.h"
#include "ir/text/print.h"
#include "runtime/cpu/cpu_backend.h"
#include "runtime/cuda/cuda_backend.h"
#include "runtime/graph/bind.h"
#include "runtime/graph/dot.h"
#include "runtime/graph/listings.h"
#include "runtime/loading.h"
#include "runtime/residence.h"
#include "runtime/settings.h"

namespace spotweld::runtime {
namespace {

void check_options(const Options& options) {
  const auto refuse = [](const std::string& message) {
    throw Error(ErrorCode::invalid_value, "options", message);
  };
  const int bits = options.vector_bits;
  if (bits != 0 && bits != 128 && bits != 256 && bits != 512)
    refuse(fmt::format("vector_bits is {}, not 0, 128, 256 or 512", bits));
  if (options.memory_limit < 0) refuse(fmt::format("memory_limit is {}, below 0", options.memory_limit));
  compiler::check_pass_names(options.passes);
  ir::check_functions(options.functions);
  if (options.gpu.memory_limit < 0)
    refuse(fmt::format("gpu.memory_limit is {}, below 0", options.gpu.memory_limit));
}

}  // namespace

Engine::Engine(Options options, std::unique_ptr<Executor> executor)
    : options_(with_environment(std::move(options))),
      journal_(options_.dump_folder),
      memory_(options_.memory_limit),
      executor_(std::move(executor)) {
  check_options(options_);
  if (options_.device == Device::interpreter) return;
  if (executor_ == nullptr) executor_ = make_executor(options_.threads);
  cpu_ = cpu::make_backend(compiler::cpu::host_target(options_.vector_bits), {*executor_, memory_, journal_});
  if (options_.device == Device::automatic) why_no_gpu_ = cuda::why_unusable(options_.gpu);
  if (options_.device != Device::cpu && !why_no_gpu_) gpus_ = cuda::make_backend(options_, *cpu_);
  backend_ = (gpus_ != nullptr ? gpus_ : cpu_).get();
}

Prepared Engine::prepare(const ir::Lambda& program, const compiler::PassSelection& passes) {
  const ir::Lambda linked = link(program, options_.functions);
  return {linked, backend_ == nullptr ? nullptr : backend_->prepare(linked, passes)};
}

ir::Value Engine::run(const Prepared& prepared, std::span<const ir::Value> arguments) {
  Profiler idle(nullptr);
  return run(prepared, arguments, idle);
}

ir::Value Engine::run(const Prepared& prepared, std::span<const ir::Value> arguments, Profiler& profiler,
                      Delivery delivery) {
  try {
    const std::shared_ptr<void> reuse = memory_.reuse_buffers();
    std::vector<ir::Value> kept;
    if (std::ranges::any_of(arguments, &ir::Value::promise)) {
      const ir::Evaluator evaluator{
          [this](const ir::Expr& graph) { return evaluate(graph, {}, nullptr, Delivery::device); }, tasks()};
      for (const ir::Expr& parameter : prepared.program.parameters) {
        const ir::Value& given = arguments[kept.size()];
        kept.push_back(given.promise() == nullptr
                           ? given
                           : loaded(given.promise()->keep(evaluator), parameter.type(), memory_, tasks()));
      }
      arguments = kept;
    }
    std::vector<ir::Value> fetched;
    if (gpus_ == nullptr && std::ranges::any_of(arguments, is_on_gpu)) {
      std::int64_t bytes = 0;
      for (const ir::Expr& parameter : prepared.program.parameters)
        fetched.push_back(on_host(arguments[fetched.size()], parameter.type(), memory_, &bytes));
      journal_.add(&Statistics::bytes_from_gpu, bytes);
      arguments = fetched;
    }
    ir::Value result = backend_ == nullptr ? interpret(prepared.program, arguments)
                                           : backend_->run(*prepared.executable, arguments);
    profiler.end_phase(&Profile::run_seconds);
    if (backend_ != nullptr) {
      result = backend_->deliver(result, prepared.program.body.type(), delivery);
      profiler.end_phase(&Profile::decode_seconds);
      profiler.list_steps(prepared.executable->plan, prepared.executable->program.parameters);
    }
    profiler.finish();
    return result;
  } catch (const std::bad_alloc&) {
    throw Error(ErrorCode::out_of_memory, "allocate", "the system has no memory to give");
  } catch (const std::length_error&) {
    throw Error(ErrorCode::out_of_memory, "allocate", "a vector is longer than any memory holds");
  }
}

ir::Value Engine::evaluate(const ir::Expr& graph, const compiler::PassSelection& passes, Profile* profile,
                           Delivery delivery) {
  if (passes) compiler::check_pass_names(passes);
  Profiler profiler(profile);
  const BoundGraph bound = bind_graph(graph);
  profiler.end_phase(&Profile::encode_seconds);
  const Prepared prepared = prepare(bound.program, passes ? passes : options_.passes);
  profiler.end_phase(&Profile::compile_seconds);
  return run(prepared, bound.inputs, profiler, delivery);
}

std::string Engine::explain(const ir::Lambda& program, Stage stage) const {
  if (stage == Stage::ir) return to_text(program) + '\n';
  if (stage == Stage::dot) return to_dot(program);
  const bool is_for_gpu = stage == Stage::cuda || stage == Stage::ptx ||
                          (gpus_ != nullptr && stage != Stage::llvm && stage != Stage::assembly);
  const compiler::Machine machine = is_for_gpu ? compiler::Machine::gpu : compiler::Machine::cpu;
  const auto [optimized, remarks] = compiler::optimize_with_remarks(program, options_.passes, machine);
  if (stage == Stage::optimized) return to_text(optimized) + '\n';
  const compiler::Plan plan = compiler::make_plan(optimized, machine);
  if (stage != Stage::plan) return list_kernels(kernels_of(plan, machine), stage, options_);
  const std::string device = why_no_gpu_ ? "device: the CPU, because " + *why_no_gpu_ + '\n' : "";
  return device + to_text(plan, optimized.parameters, remarks, machine);
}

}  // namespace spotweld::runtime
