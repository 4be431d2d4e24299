#pragma once

#include "compiler/cpu/target.h"
#include "runtime/cache/code_cache.h"
#include "runtime/cpu/tiered_code.h"
#include "runtime/pipeline/backend.h"
#include "runtime/pipeline/words.h"

namespace spotweld::runtime::cpu {

/// Thrown by a kernel that has failed, but does not know where or why. A diagnosing one will.
struct Undiagnosed {
  ir::Failure failure;
};

/// Kernels that run fast record nothing about a failure, so `diagnose` runs the code again to throw the
/// error.
template <class Run, class Diagnose>
auto run_or_diagnose(const Run& run, const Diagnose& diagnose) {
  try {
    return run();
  } catch (const Undiagnosed& first) {
    diagnose();
    // The second run added floats in another order, and passed.
    raise(first.failure, {}, std::nullopt);
  }
}

class CompiledKernel : public LoadedKernel {
 public:
  CompiledKernel(compiler::kernel::Kernel kernel, bool is_diagnosing, std::shared_ptr<const TieredCode> code);

  /// What a task needs for its calls: its state, and then its output.
  using Words = std::vector<compiler::kernel::Word>;

  /// Runs it, and gives its output, which lies in `words`. Throws `Error` or `Undiagnosed` if it fails.
  const compiler::kernel::Word* call(const Arguments& arguments, Words& words, Task& task,
                                     const Outlook& outlook) const;
  [[nodiscard]] const TieredCode& code() const { return *code_; }
  [[nodiscard]] std::int64_t bytes() const override;

 private:
  compiler::kernel::Kernel kernel_;  ///< Without its body.
  bool is_diagnosing_;
  std::shared_ptr<const TieredCode> code_;
};

/// Gives machine code to those of an executable's kernels that are due for it, side by side.
void promote_kernels(const Executable& executable, Executor& executor);

/// Compiles each distinct kernel once, whichever programs it comes from. Any thread may use it.
class KernelCache {
 public:
  KernelCache(const Options& options, const Host& host);

  /// The kernel stays valid for as long as the executable does.
  template <class Step>
  const CompiledKernel& get(const Executable& executable, Profiler* profiler, ir::Watch* watch,
                            const Step& step, compiler::kernel::Sweep sweep,
                            const compiler::kernel::Layout& layout) {
    const auto& kernel = executable.kernel<CompiledKernel>({&step, sweep, layout}, profiler, watch, [&] {
      return load(compiler::kernel::lower_step(step, sweep, layout), sweep, operation_of(step), watch);
    });
    if (kernel.code().is_final()) return kernel;
    executable.may_be_promoted = true;
    if (kernel.code().is_due()) {
      const Profiler::Compiling compiling(profiler);
      kernel.code().await_machine_code(watch);
    }
    return kernel;
  }

  template <class Step>
  const CompiledKernel& get(const Frame& frame, const Step& step, compiler::kernel::Sweep sweep,
                            const compiler::kernel::Layout& layout) {
    return get(frame.executable, frame.profiler, frame.watch, step, sweep, layout);
  }

  /// Tells that one of the host's calls has ended, so that kernels can see when they are used again.
  void end_call() { ++tiering_.calls_ended; }

 private:
  std::shared_ptr<const LoadedKernel> load(compiler::kernel::Kernel kernel, compiler::kernel::Sweep sweep,
                                           std::string_view operation, const ir::Watch* watch);
  TieredCode::Source source_of(compiler::kernel::Kernel kernel, const std::string& symbol,
                               const CodeCache<TieredCode>::Keep& keep, bool has_run);
  TieredCode::Machine compile_now(const compiler::kernel::Kernel& kernel);

  compiler::cpu::Target target_;
  std::string target_name_;
  bool has_symbols_;
  Tiering tiering_;
  CodeCache<TieredCode> kernels_;
  CodeCache<MachineCode> functions_;  ///< What bytecode calls.
};

}  // namespace spotweld::runtime::cpu
