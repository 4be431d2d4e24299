#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include <spotweld/control.h>

namespace spotweld::ir {

/// Applies a `Control` to one call. It lives on the caller's stack, and is that thread's `current` one for as
/// long, unless the control asks for nothing. Any of the call's threads may use it.
class Watch {
 public:
  /// `control` must outlive it. Throws if the call is to stop already.
  explicit Watch(const Control& control);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  /// Null unless this thread is in a call that is watched.
  static Watch* current();

  void begin_loop(std::int64_t rows);
  void advance(std::int64_t rows) { rows_done_ += rows; }
  /// Reports progress if that is due, and throws if the call is to stop.
  void poll();
  /// The same with no report, so it calls nothing of the host's.
  void check() const;

 private:
  using Clock = std::chrono::steady_clock;

  void report(Clock::time_point now);

  const Control& control_;
  Watch* outer_;
  Clock::time_point start_;
  std::atomic<std::int64_t> loops_ = 0;
  std::atomic<std::int64_t> rows_ = 0;
  std::atomic<std::int64_t> rows_done_ = 0;
  /// The end of time while a thread reports.
  std::atomic<Clock::time_point> next_report_;
  std::atomic<bool> is_refused_ = false;
};

/// Does nothing for null.
inline void poll(Watch* watch = Watch::current()) {
  if (watch != nullptr) watch->poll();
}

}  // namespace spotweld::ir
