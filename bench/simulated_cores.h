#pragma once

#include <algorithm>
#include <cstddef>
#include <ctime>
#include <utility>
#include <vector>

#include <spotweld/host.h>

/// Claims many threads, but runs each task in turn on the caller's, and times it. From those times it works
/// out how much sooner so many cores would have ended, if each took the next task when it fell idle.
class SimulatedCores : public spotweld::Scheduler {
 public:
  static inline double seconds_saved = 0;

  explicit SimulatedCores(int cores) : cores_(cores) {}

  [[nodiscard]] int threads() const override { return cores_; }

  void run(std::size_t count, const Task& task) override {
    const bool is_nested = std::exchange(is_running_, true);
    const double began = thread_seconds();
    std::vector<double> busy(cores_);
    for (std::size_t number = 0; number < count; ++number) {
      const double start = thread_seconds();
      task(number);
      *std::ranges::min_element(busy) += thread_seconds() - start;
    }
    is_running_ = is_nested;
    // Reading the clock between tasks is no part of the work.
    if (!is_nested) seconds_saved += thread_seconds() - began - std::ranges::max(busy);
  }

 private:
  // One interruption by another process would otherwise make its task the longest.
  static double thread_seconds() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
  }

  int cores_;
  bool is_running_ = false;
};
