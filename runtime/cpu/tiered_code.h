#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <memory>

#include "runtime/bytecode/bytecode.h"
#include "runtime/cpu/loader.h"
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

/// Thrown out of bytecode that has run long, once there is machine code. The step must begin again.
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

/// A kernel that runs as bytecode until its work has earned it machine code. Any thread may use it.
class TieredCode : public std::enable_shared_from_this<TieredCode> {
 public:
  using Machine = std::shared_ptr<const MachineCode>;

  /// The ways to run a kernel that has no machine code yet.
  struct Source {
    std::int64_t statements = 0;
    std::optional<bytecode::Bytecode> bytecode;  ///< With none, the first call waits for machine code.
    std::vector<Machine> linked;                 ///< What the bytecode calls.
    /// Empty if the kernel is to stay bytecode. It may outlast the context, so it must own all that it uses.
    std::function<Machine()> compile;
  };

  TieredCode(Machine code, Tiering& tiering);
  TieredCode(Source source, Tiering& tiering);

  std::int32_t call(const bytecode::Invocation& invocation, Task& task, const Outlook& outlook) const {
    const compiler::kernel::Entry entry = entry_.load(std::memory_order_acquire);
    if (entry == nullptr) return call_unready(invocation, task, outlook);
    return enter(entry, invocation);
  }

  /// Returns once it has all the machine code that it will get.
  void await_machine_code(ir::Watch* watch) const;
  [[nodiscard]] bool is_final() const { return entry_ != nullptr || !source_.compile; }
  /// Whether a call would wait for machine code.
  [[nodiscard]] bool is_due() const;
  /// About how much memory it holds, or will.
  [[nodiscard]] std::int64_t bytes() const { return bytes_; }

 private:
  using Seconds = std::chrono::duration<double>;

  static std::int32_t enter(compiler::kernel::Entry entry, const bytecode::Invocation& invocation);
  std::int32_t call_unready(const bytecode::Invocation& invocation, Task& task, const Outlook& outlook) const;
  /// Returns at once if another thread is compiling, or if one of its own now is.
  void promote(ir::Watch* watch) const;
  /// Whether a thread has started on it.
  bool compiles_aside() const;
  /// Its caller holds the claim, and loses it on an error.
  void compile() const;
  void publish() const;

  Tiering& tiering_;
  Source source_;
  Seconds cost_{};  ///< What compiling is expected to take.
  std::int64_t bytes_;
  std::uint64_t born_;  ///< The context's `calls_ended` when it was made.
  mutable std::atomic<compiler::kernel::Entry> entry_ = nullptr;
  mutable Machine machine_;                ///< Set once, before `entry_`.
  mutable std::atomic<double> spent_ = 0;  ///< Seconds in bytecode, on all threads.
  /// 0, or one more than the `fork_count` of the process that is compiling.
  mutable std::atomic<std::uint32_t> claim_ = 0;
  mutable std::atomic<bool> has_failed_ = false;  ///< On a thread of its own.
};

}  // namespace spotweld::runtime::cpu
