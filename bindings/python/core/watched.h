#pragma once

#include <atomic>

#include <spotweld/control_scope.h>
#include <spotweld/error.h>

#include "bindings/python/core/core.h"

namespace spotweld::python {

/// What holds for one call that runs a program.
struct Call {
  /// Whether Ctrl-C would raise KeyboardInterrupt in this thread.
  bool takes_interrupts = false;
  bool keep_on_gpu = false;
  bool is_profiled = false;
  std::optional<double> timeout;
  std::optional<nb::callable> report;  ///< (seconds, loops, rows, rows done)
  Profile profile;

  /// They refer to this.
  [[nodiscard]] EvaluateOptions options();
};

/// Python acts on a signal only between its own instructions. So while one of these lives, SIGINT also sets a
/// flag that the call's threads can see.
class InterruptFlag {
 public:
  InterruptFlag();
  InterruptFlag(const InterruptFlag&) = delete;
  InterruptFlag& operator=(const InterruptFlag&) = delete;
  ~InterruptFlag();

  static const std::atomic<bool>* flag();

 private:
  bool is_outermost_;
};

/// Gives what `work` does for the call's options, and lets other threads run meanwhile.
template <class Work>
auto watched(Call& call, const Work& work) {
  std::optional<InterruptFlag> interrupts;
  if (call.takes_interrupts) interrupts.emplace();
  const EvaluateOptions options = call.options();
  try {
    const GilRelease others_may_run;
    return work(options);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::cancelled && PyErr_CheckSignals() != 0) throw nb::python_error();
    throw;
  }
}

/// The same for work that takes no options.
template <class Work>
auto interruptible(Call& call, const Work& work) {
  return watched(call, [&](const EvaluateOptions& options) {
    const ControlScope scope(options.control);
    return work();
  });
}

}  // namespace spotweld::python
