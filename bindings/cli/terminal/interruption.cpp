#include "bindings/cli/terminal/interruption.h"

#include <atomic>
#include <stdexcept>

namespace spotweld::cli {
namespace {

std::atomic<int> caught = 0;
std::atomic<bool> is_cancelled = false;

void note(int signal) {
  caught = signal;
  is_cancelled = true;
}

}  // namespace

Interruption::Interruption() : scope_({.cancelled = &is_cancelled}) {
  struct sigaction action{};
  action.sa_handler = note;
  action.sa_flags = SA_RESETHAND;
  for (std::size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], nullptr, &before_[i]);
    // As under nohup.
    if (before_[i].sa_handler != SIG_IGN) sigaction(kSignals[i], &action, nullptr);
  }
}

Interruption::~Interruption() {
  for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &before_[i], nullptr);
  if (caught != 0) std::raise(caught);
}

void Interruption::check() {
  if (is_cancelled) throw std::runtime_error("interrupted");
}

}  // namespace spotweld::cli
