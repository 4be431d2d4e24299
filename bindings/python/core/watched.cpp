#include "bindings/python/core/watched.h"

#include <algorithm>
#include <csignal>

namespace spotweld::python {
namespace {

// Only Python's main thread changes these.
std::atomic<bool> is_interrupted = false;
struct sigaction pythons_action{};

void on_interrupt(int signal) {
  is_interrupted = true;
  pythons_action.sa_handler(signal);
}

// Whatever else has taken the signal since Python did keeps it.
bool take_signal() {
  struct sigaction found{};
  sigaction(SIGINT, nullptr, &found);
  const auto handler = found.sa_handler;
  if ((found.sa_flags & SA_SIGINFO) != 0 || handler == SIG_DFL || handler == SIG_IGN ||
      handler == on_interrupt)
    return false;
  pythons_action = found;
  is_interrupted = false;
  found.sa_handler = on_interrupt;
  return sigaction(SIGINT, &found, nullptr) == 0;
}

}  // namespace

InterruptFlag::InterruptFlag() : is_outermost_(take_signal()) {}

InterruptFlag::~InterruptFlag() {
  if (!is_outermost_) return;
  sigaction(SIGINT, &pythons_action, nullptr);
  is_interrupted = false;
}

const std::atomic<bool>* InterruptFlag::flag() { return &is_interrupted; }

EvaluateOptions Call::options() {
  constexpr double kCentury = 3.2e9;
  EvaluateOptions made{.profile = is_profiled ? &profile : nullptr, .keep_on_gpu = keep_on_gpu};
  if (takes_interrupts) made.control.cancelled = InterruptFlag::flag();
  if (timeout) {
    const std::chrono::duration<double> span(*timeout > 0 ? std::min(*timeout, kCentury) : 0);
    made.control.deadline =
        std::chrono::steady_clock::now() + std::chrono::duration_cast<std::chrono::nanoseconds>(span);
  }
  if (!report) return made;
  made.control.on_progress = [this](const Progress& progress) {
    with_gil([&] { (*report)(progress.seconds, progress.loops, progress.rows, progress.rows_done); });
    return true;
  };
  return made;
}

}  // namespace spotweld::python
