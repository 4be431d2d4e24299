#include "runtime/engine/listings.h"

#include <fmt/format.h>

#include "compiler/cpu/codegen.h"
#include "compiler/cuda/emit.h"
#include "compiler/cuda/lower.h"
#include "compiler/cuda/radix.h"
#include "compiler/cuda/table.h"
#include "runtime/cuda/nvrtc.h"

namespace spotweld::runtime {
namespace {

using namespace compiler;
using kernel::Sweep;

constexpr int kListedArchitecture = 90;

std::string role_of(const LoopStep& loop, Sweep sweep) {
  return fmt::format("{}a loop into {}", sweep == Sweep::count ? "the counting run of " : "",
                     loop.loop.builder.type().to_string());
}

void add_for_cpu(std::vector<Listed>& kernels, const LoopStep& loop) {
  for (const Sweep sweep : {Sweep::count, Sweep::build}) {
    if (sweep == Sweep::build || loop.is_replayed())
      kernels.push_back({role_of(loop, sweep), lower_step(loop, sweep, {})});
  }
}

void add_for_gpu(std::vector<Listed>& kernels, const LoopStep& loop) {
  using namespace compiler::cuda;
  const Schedule schedule = make_schedule(loop, std::vector<std::int64_t>(loop.targets.size()));
  for (const Sweep sweep : {Sweep::count, Sweep::build}) {
    if (sweep == Sweep::count && !schedule.counts_first()) continue;
    kernels.push_back({role_of(loop, sweep), lower_loop(loop, schedule, sweep, {})});
    if (!totals_of(schedule, sweep).empty())
      kernels.push_back({"the totals of its blocks", lower_totals(schedule, sweep)});
  }
  for (std::size_t i = 0; i < loop.targets.size(); ++i) {
    const Type& pair = schedule.routes[i].element;
    if (!schedule.routes[i].is_staged) continue;
    if (!has_key_limit(loop.targets[i])) {
      kernels.push_back({"the table of its keys", lower_table(pair.fields()[0], {})});
      continue;
    }
    kernels.push_back(
        {"the counting half of a radix pass", lower_radix_count(Type::structure({pair.fields()[0]}))});
    kernels.push_back({"the scattering half of a radix pass", lower_radix_scatter(pair)});
  }
}

}  // namespace

std::vector<Listed> kernels_of(const Plan& plan, Machine machine) {
  std::vector<Listed> kernels;
  const auto runs = [&](const auto* step) {
    return step != nullptr && (machine == Machine::cpu || !compiler::cuda::gpu_obstacle(*step));
  };
  for_each_step(plan, [&](const Step& step) {
    if (const auto* task = std::get_if<TaskStep>(&step.action); runs(task)) {
      kernels.push_back({"a task", machine == Machine::cpu
                                       ? lower_step(*task, Sweep::build, {})
                                       : compiler::cuda::lower_task(*task, Sweep::build, {})});
    }
    if (const auto* loop = std::get_if<LoopStep>(&step.action); runs(loop))
      machine == Machine::cpu ? add_for_cpu(kernels, *loop) : add_for_gpu(kernels, *loop);
  });
  return kernels;
}

std::string list_kernels(const std::vector<Listed>& kernels, Stage stage, const Options& options) {
  const auto text_of = [&](const kernel::Kernel& kernel) {
    if (stage == Stage::kernel) return to_text(kernel);
    if (stage == Stage::cuda) return compiler::cuda::emit(kernel).text;
    if (stage == Stage::ptx)
      return runtime::cuda::Nvrtc(options.gpu, std::nullopt)
          .ptx(compiler::cuda::emit(kernel).text, kListedArchitecture);
    return generate(kernel, compiler::cpu::host_target(options.vector_bits),
                    stage == Stage::llvm ? compiler::cpu::Output::llvm : compiler::cpu::Output::assembly);
  };
  const char* comment = stage == Stage::llvm ? ";" : stage == Stage::cuda || stage == Stage::ptx ? "//" : "#";
  std::string text;
  for (int number = 0; const auto& [role, kernel] : kernels)
    text += fmt::format("{}{} kernel {}: {}\n{}", text.empty() ? "" : "\n", comment, ++number, role,
                        text_of(kernel));
  return text;
}

}  // namespace spotweld::runtime
