#pragma once

#include "compiler/cpu/target.h"
#include "runtime/cache/code_cache.h"
#include "runtime/cpu/loader.h"
#include "runtime/cpu/task.h"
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
  CompiledKernel(compiler::kernel::Kernel kernel, bool is_diagnosing,
                 std::shared_ptr<const MachineCode> code);

  /// What a task needs for its calls: its state, and then its output.
  using Words = std::vector<compiler::kernel::Word>;

  /// Runs it, and gives its output, which lies in `words`. Throws `Error` or `Undiagnosed` if it fails.
  const compiler::kernel::Word* call(const Arguments& arguments, Words& words, Task& task) const;
  [[nodiscard]] std::int64_t bytes() const override;

 private:
  compiler::kernel::Kernel kernel_;  ///< Without its body.
  bool is_diagnosing_;
  std::shared_ptr<const MachineCode> code_;
};

/// Compiles each distinct kernel once, whichever programs it comes from. Any thread may use it.
class KernelCache {
 public:
  KernelCache(compiler::cpu::Target target, const Host& host)
      : target_(std::move(target)), journal_(host.journal), code_(host.code_folder, host.journal) {}

  /// The kernel stays valid for as long as the executable does.
  template <class Step>
  const CompiledKernel& get(const Executable& executable, Profiler* profiler, const Step& step,
                            compiler::kernel::Sweep sweep, const compiler::kernel::Layout& layout) {
    return executable.kernel<CompiledKernel>({&step, sweep, layout}, profiler, [&] {
      return load(compiler::kernel::lower_step(step, sweep, layout), sweep);
    });
  }

 private:
  std::shared_ptr<const LoadedKernel> load(compiler::kernel::Kernel kernel, compiler::kernel::Sweep sweep);

  compiler::cpu::Target target_;
  Journal& journal_;
  CodeCache<MachineCode> code_;
};

}  // namespace spotweld::runtime::cpu
