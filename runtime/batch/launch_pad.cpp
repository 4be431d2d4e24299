#include "runtime/batch/launch_pad.h"

namespace spotweld::runtime {

using compiler::kernel::Word;

LaunchPad::LaunchPad(std::shared_ptr<const BatchPlans> plans)
    : plans_(std::move(plans)),
      task_(plans_->engine().memory(), nullptr, cpu::Arena::Freeing::never),
      result_(ir::Chunk::empty(plans_->result_type().element())) {}

const Executable& LaunchPad::plan(BatchPlans::Use use) {
  std::shared_ptr<const Executable>& known = executables_.at(static_cast<std::size_t>(use));
  if (known == nullptr) known = plans_->plan(use);
  return *known;
}

void LaunchPad::begin_arguments() {
  arguments.words.clear();
  arguments.layout.clear();
}

void LaunchPad::add_vectors(std::span<const ir::Chunk> vectors) {
  for (const ir::Chunk& vector : vectors) arguments.add(vector, 0, vector.length);
}

void LaunchPad::add_selection(std::span<const std::uint32_t> rows) {
  const ir::Column column{ScalarKind::u32, reinterpret_cast<const std::byte*>(rows.data()), sizeof(rows[0])};
  arguments.add(ir::Chunk::of(column, std::ssize(rows)), 0, std::ssize(rows));
}

const cpu::CompiledKernel& LaunchPad::kernel(const Executable& plan, std::size_t step, Sweep sweep) {
  const compiler::Step* wanted = &plan.plan.steps[step];
  for (const Known& known : kernels_) {
    if (known.step == wanted && known.sweep == sweep && known.layout == arguments.layout)
      return *known.kernel;
  }
  Engine& engine = plans_->engine();
  const auto get = [&](const auto& action) {
    return &engine.cpu_kernels().get(plan, nullptr, ir::Watch::current(), action, sweep, arguments.layout);
  };
  const auto* task = std::get_if<compiler::TaskStep>(&wanted->action);
  const std::int64_t bytes = plan.bytes;
  kernels_.push_back({wanted, sweep, arguments.layout,
                      task != nullptr ? get(*task) : get(std::get<compiler::LoopStep>(wanted->action))});
  if (insists_) kernels_.back().kernel->code().await_machine_code(ir::Watch::current());
  if (plan.bytes != bytes) engine.cpu().trim_cache();
  return *kernels_.back().kernel;
}

const Word* LaunchPad::call(const cpu::CompiledKernel& kernel, cpu::CompiledKernel::Words& words,
                            cpu::Arena& output, const cpu::Outlook& outlook) {
  task_.begin_again(output, ir::Watch::current());
  return kernel.call(arguments, words, task_, outlook);
}

const ir::Chunk& LaunchPad::run_task(const Executable& plan, std::size_t step, cpu::Arena& output) {
  const auto launch = [&](Sweep sweep) {
    return cpu::restarting(
        [&] { return call(kernel(plan, step, sweep), words_, output, {.can_restart = true}); });
  };
  OutputReader(cpu::run_or_diagnose([&] { return launch(Sweep::build); }, [&] { launch(Sweep::diagnose); }))
      .read_into(result_);
  return result_;
}

}  // namespace spotweld::runtime
