#include "ir/interpreter/watch.h"

#include <algorithm>

#include <spotweld/error.h>

namespace spotweld::ir {
namespace {

thread_local Watch* current_watch = nullptr;

template <class Time>
Time after(Time time, std::chrono::nanoseconds interval) {
  return time + std::min(interval, Time::max() - time);
}

}  // namespace

Watch::Watch(const Control& control) : control_(control), outer_(current_watch) {
  if (control.cancelled == nullptr && !control.deadline && !control.on_progress) return;
  if (control.on_progress) {
    start_ = Clock::now();
    next_report_ = after(start_, control.progress_interval);
  }
  poll();
  current_watch = this;
}

Watch::~Watch() { current_watch = outer_; }

Watch* Watch::current() { return current_watch; }

void Watch::begin_loop(std::int64_t rows) {
  rows_done_ = 0;
  rows_ = rows;
  ++loops_;
}

void Watch::poll() {
  check();
  if (!control_.on_progress) return;
  report(Clock::now());
  check();
}

void Watch::check() const {
  if (control_.deadline && Clock::now() >= *control_.deadline)
    throw Error(ErrorCode::deadline_exceeded, "run", "the deadline has passed");
  if (is_refused_ || (control_.cancelled != nullptr && *control_.cancelled))
    throw Error(ErrorCode::cancelled, "run", "the host has cancelled it");
}

void Watch::report(Clock::time_point now) {
  Clock::time_point due = next_report_;
  if (now < due || !next_report_.compare_exchange_strong(due, Clock::time_point::max())) return;
  try {
    is_refused_ = !control_.on_progress(
        {std::chrono::duration<double>(now - start_).count(), loops_, rows_, rows_done_});
  } catch (...) {
    is_refused_ = true;
    throw;
  }
  if (!is_refused_) next_report_ = after(Clock::now(), control_.progress_interval);
}

}  // namespace spotweld::ir
