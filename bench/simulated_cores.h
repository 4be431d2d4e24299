#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <numeric>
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
    using Clock = std::chrono::steady_clock;
    const bool is_nested = std::exchange(is_running_, true);
    std::vector<double> busy(cores_);
    for (std::size_t number = 0; number < count; ++number) {
      const Clock::time_point start = Clock::now();
      task(number);
      *std::ranges::min_element(busy) += std::chrono::duration<double>(Clock::now() - start).count();
    }
    is_running_ = is_nested;
    if (!is_nested) seconds_saved += std::reduce(busy.begin(), busy.end()) - std::ranges::max(busy);
  }

 private:
  int cores_;
  bool is_running_ = false;
};
