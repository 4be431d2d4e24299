#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>

namespace spotweld {

/// How far a call has come. The number of loops that it will run is not known beforehand.
struct Progress {
  double seconds = 0;
  std::int64_t loops = 0;      ///< How many parallel loops have begun on the CPU.
  std::int64_t rows = 0;       ///< Of the latest.
  std::int64_t rows_done = 0;  ///< Of those. It stands still inside a long row, or a long `iterate`.
};

/// How a host watches a call, and stops it. A stopped call throws `cancelled` or `deadline_exceeded`.
struct Control {
  /// The call stops once this is true. Any thread may set it, and so may a signal handler.
  const std::atomic<bool>* cancelled = nullptr;
  std::optional<std::chrono::steady_clock::time_point> deadline;
  /// Gives false to cancel. The call's threads call it, one at a time. What it throws reaches the caller.
  std::function<bool(const Progress&)> on_progress;
  /// The least time before each call of `on_progress`.
  std::chrono::nanoseconds progress_interval = std::chrono::milliseconds(100);
};

}  // namespace spotweld
