#pragma once

#include <chrono>
#include <thread>

namespace spotweld::runtime {

/// Sleeps until `is_over` gives true, or `poll` throws. It is for waits of milliseconds that must be able to
/// stop, and that a `fork` must not disturb.
template <class IsOver, class Poll>
void await(const IsOver& is_over, const Poll& poll) {
  while (!is_over()) {
    poll();
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
}

}  // namespace spotweld::runtime
