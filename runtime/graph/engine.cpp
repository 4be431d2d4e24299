#include "runtime/graph/engine.h"

#include <fmt/format.h>

#include "compiler/cpu/codegen.h"
#include "compiler/plan/planner.h"
#include "compiler/plan/print_plan.h"
#include "ir/foreign.h"
#include "ir/text/print.h"
#include "runtime/cpu/cpu_backend.h"
#include "runtime/graph/bind.h"
#include "runtime/graph/dot.h"
#include "runtime/packing.h"
#include "runtime/settings.h"

namespace spotweld::runtime {
namespace {

using compiler::kernel::Sweep;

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
  if (options.device == Device::cuda)
    throw Error(ErrorCode::unsupported, "options", "there is no CUDA back end; use the device cpu");
}

std::string explain_kernels(const compiler::Plan& plan, Stage stage, int vector_bits) {
  std::string text;
  int number = 0;
  const auto add = [&](const compiler::kernel::Kernel& kernel, std::string_view role) {
    text += fmt::format("{}{} kernel {}: {}\n", text.empty() ? "" : "\n", stage == Stage::llvm ? ';' : '#',
                        ++number, role);
    const auto output = stage == Stage::llvm ? compiler::cpu::Output::llvm : compiler::cpu::Output::assembly;
    text += stage == Stage::kernel ? to_text(kernel)
                                   : generate(kernel, compiler::cpu::host_target(vector_bits), output);
  };
  for_each_step(plan, [&](const compiler::Step& step) {
    if (const auto* task = std::get_if<compiler::TaskStep>(&step.action))
      add(lower_step(*task, Sweep::build, {}), "a task");
    const auto* loop = std::get_if<compiler::LoopStep>(&step.action);
    if (loop == nullptr) return;
    const std::string builders = loop->loop.builder.type().to_string();
    if (loop->is_replayed())
      add(lower_step(*loop, Sweep::count, {}), "the counting run of a loop into " + builders);
    add(lower_step(*loop, Sweep::build, {}), "a loop into " + builders);
  });
  return text;
}

}  // namespace

Engine::Engine(Options options, std::unique_ptr<Executor> executor)
    : options_(with_environment(std::move(options))), journal_(options_.dump_folder) {
  check_options(options_);
  if (options_.device == Device::interpreter) return;
  if (executor == nullptr) executor = make_executor(options_.threads);
  backend_ = cpu::make_backend(compiler::cpu::host_target(options_.vector_bits), std::move(executor),
                               options_.memory_limit, journal_);
}

Prepared Engine::prepare(const ir::Lambda& program, const compiler::PassSelection& passes) {
  const ir::Lambda linked = link(program, options_.functions);
  return {linked, backend_ == nullptr ? nullptr : backend_->prepare(linked, passes)};
}

ir::Value Engine::run(const Prepared& prepared, std::span<const ir::Value> arguments) {
  Profiler idle(nullptr);
  return run(prepared, arguments, idle);
}

ir::Value Engine::run(const Prepared& prepared, std::span<const ir::Value> arguments, Profiler& profiler) {
  try {
    const std::shared_ptr<void> reuse = backend_ == nullptr ? nullptr : backend_->reuse_buffers();
    ir::Value result = backend_ == nullptr ? interpret(prepared.program, arguments)
                                           : backend_->run(*prepared.executable, arguments);
    profiler.end_phase(&Profile::run_seconds);
    if (backend_ != nullptr) {
      result = as_result(*backend_, result, prepared.program.body.type());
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

ir::Value Engine::evaluate(const ir::Expr& graph, const compiler::PassSelection& passes, Profile* profile) {
  if (passes) compiler::check_pass_names(passes);
  Profiler profiler(profile);
  const BoundGraph bound = bind_graph(graph);
  profiler.end_phase(&Profile::encode_seconds);
  const Prepared prepared = prepare(bound.program, passes ? passes : options_.passes);
  profiler.end_phase(&Profile::compile_seconds);
  return run(prepared, bound.inputs, profiler);
}

std::string Engine::explain(const ir::Lambda& program, Stage stage) const {
  if (stage == Stage::ir) return to_text(program) + '\n';
  if (stage == Stage::dot) return to_dot(program);
  const auto [optimized, remarks] = compiler::optimize_with_remarks(program, options_.passes);
  if (stage == Stage::optimized) return to_text(optimized) + '\n';
  const compiler::Plan plan = compiler::make_plan(optimized);
  return stage == Stage::plan ? to_text(plan, optimized.parameters, remarks)
                              : explain_kernels(plan, stage, options_.vector_bits);
}

}  // namespace spotweld::runtime
