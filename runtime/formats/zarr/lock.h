#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <memory>
#include <thread>

#include "ir/watch.h"

namespace spotweld::formats::zarr {

/// Held until it is destroyed or its process ends. It keeps out other threads as it does other processes.
using Lock = std::shared_ptr<const void>;
enum class Hold : std::uint8_t { shared, exclusive };

/// Calls `try_lock` until it gives true. Waiting in the kernel instead would ignore the call's deadline and
/// its cancellation.
template <class TryLock>
void wait_for(const TryLock& try_lock) {
  constexpr std::chrono::microseconds kLongestPause(2000);
  for (std::chrono::microseconds pause(20); !try_lock(); pause = std::min(2 * pause, kLongestPause)) {
    ir::poll();
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace spotweld::formats::zarr
