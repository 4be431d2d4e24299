#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <memory>

#include "runtime/bytecode/bytecode.h"
#include "runtime/cpu/compilation.h"
#include "runtime/cpu/task.h"
#include "runtime/system/journal.h"

namespace spotweld::runtime::cpu {

/// What the kernels of one context share.
struct Tiering {
  Tier tier;
  bool has_threads;  ///< Whether a compile may run beside the caller.
  Journal& journal;
  /// Grows whenever one of the host's calls ends.
  std::atomic<std::uint64_t> calls_ended = 0;
};

/// What the caller of a kernel knows of the work around this call.
struct Outlook {
  double calls_ahead = 0;    ///< About how many like it this thread will make for the same step.
  bool can_restart = false;  ///< Whether it catches `Restart`.
};

/// Thrown out of code that has run long, once there is faster code. The step must begin again.
struct Restart {};

/// Runs `step` until it ends with no `Restart`.
template <class Step>
auto restarting(const Step& step) {
  for (;;) {
    try {
      return step();
    } catch (const Restart&) {  // NOLINT(bugprone-empty-catch): it only ends the attempt.
    }
  }
}

/// A kernel that runs as bytecode until its work has earned it machine code: baseline code first, if it can
/// have that, and then the final code. Any thread may use it.
class TieredCode {
 public:
  using Machine = Compilation::Machine;

  /// The ways to run a kernel that has no machine code yet.
  struct Source {
    std::int64_t statements = 0;
    std::optional<bytecode::Bytecode> bytecode;  ///< With none, the first call waits for the final code.
    std::vector<Machine> linked;                 ///< What the bytecode calls.
    std::function<Machine()> compile_baseline;   ///< Empty if there is to be none.
    std::function<Machine()> compile;            ///< Empty if the kernel is to stay bytecode.
    bool ignores_lane_count = false;
  };

  TieredCode(Machine code, Tiering& tiering);
  TieredCode(Source source, Tiering& tiering);

  std::int32_t call(const bytecode::Invocation& invocation, Task& task, const Outlook& outlook) const {
    const compiler::kernel::Entry entry = final_ ? final_->entry() : nullptr;
    return entry != nullptr ? enter(entry, invocation) : call_unready(invocation, task, outlook);
  }

  /// Returns once it has all the machine code that it will get.
  void await_machine_code(ir::Watch* watch) const;
  [[nodiscard]] bool is_final() const { return !final_ || final_->entry() != nullptr; }
  /// Whether a call would wait for machine code.
  [[nodiscard]] bool is_due() const;
  /// Whether shorter morsels would give the same bits, and let it change tier sooner.
  [[nodiscard]] bool wants_short_morsels() const { return source_.ignores_lane_count && !is_final(); }
  [[nodiscard]] bool has_baseline_code() const { return baseline_ && baseline_->entry() != nullptr; }
  /// About how much memory it holds, or will.
  [[nodiscard]] std::int64_t bytes() const { return bytes_; }

 private:
  static std::int32_t enter(compiler::kernel::Entry entry, const bytecode::Invocation& invocation);
  std::int32_t call_unready(const bytecode::Invocation& invocation, Task& task, const Outlook& outlook) const;
  std::int32_t call_baseline(const bytecode::Invocation& invocation, Task& task,
                             const Outlook& outlook) const;
  /// For one call: starts `next` once the time that it would save comes to its cost. The tick is told of
  /// work, of which `next` saves the share `gain`.
  [[nodiscard]] auto meter(Compilation& next, double gain, const Outlook& outlook, ir::Watch* watch) const;
  /// It also counts the kernel as promoted.
  [[nodiscard]] Compilation::Caller promoter(ir::Watch* watch) const;

  Tiering& tiering_;
  Source source_;
  std::shared_ptr<Compilation> baseline_;
  std::shared_ptr<Compilation> final_;
  std::int64_t bytes_;
  std::uint64_t born_ = 0;                 ///< The context's `calls_ended` when it was made.
  mutable std::atomic<double> spent_ = 0;  ///< Seconds that faster code would have saved, on all threads.
  mutable std::atomic<bool> is_promoted_ = false;
};

}  // namespace spotweld::runtime::cpu
