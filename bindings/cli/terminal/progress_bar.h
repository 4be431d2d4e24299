#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace spotweld::cli {

/// A line of standard error that is drawn again as work goes on, and wiped at the end. It shows only on a
/// terminal.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// With no bytes done it shows only the label, and with more than `total`, no share.
  void show(std::string_view label, std::int64_t done, std::int64_t total);

 private:
  using Clock = std::chrono::steady_clock;

  bool is_shown_;
  std::string label_;
  Clock::time_point drawn_;
};

}  // namespace spotweld::cli
