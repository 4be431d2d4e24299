#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>

#include "ir/interpreter/watch.h"
#include "runtime/cpu/loader.h"
#include "runtime/system/journal.h"

namespace spotweld::runtime::cpu {

using Seconds = std::chrono::duration<double>;

/// Machine code that is made once, when some thread first asks for it.
class Compilation : public std::enable_shared_from_this<Compilation> {
 public:
  using Machine = std::shared_ptr<const MachineCode>;

  /// Who asks.
  struct Caller {
    Journal& journal;
    bool has_threads;  ///< Whether a compile may run beside it.
    ir::Watch* watch;
  };

  explicit Compilation(Machine ready) : entry_(ready->entry()), machine_(std::move(ready)) {}
  /// `make` may outlast the context, so it must own all that it uses. `cost` is how long it should take.
  Compilation(std::function<Machine()> make, Seconds cost) : make_(std::move(make)), cost_(cost) {}

  /// Null until it is made.
  [[nodiscard]] compiler::kernel::Entry entry() const { return entry_.load(std::memory_order_acquire); }
  [[nodiscard]] Seconds cost() const { return cost_; }

  /// Returns at once if another thread is compiling, or if one of its own now is.
  void start(const Caller& caller);
  /// Returns once it is made.
  void finish(const Caller& caller);

 private:
  /// Whether a thread has started on it.
  bool compiles_aside();
  /// Its caller holds the claim, and loses it on an error.
  void compile();
  void publish();

  std::function<Machine()> make_;
  Seconds cost_{};
  std::atomic<compiler::kernel::Entry> entry_ = nullptr;
  Machine machine_;  ///< Set once, before `entry_`.
  /// 0, or one more than the `fork_count` of the process that is compiling.
  std::atomic<std::uint32_t> claim_ = 0;
  std::atomic<bool> has_failed_ = false;  ///< On a thread of its own.
};

}  // namespace spotweld::runtime::cpu
