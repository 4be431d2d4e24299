#pragma once

#include <array>
#include <chrono>
#include <cstdint>

#include <spotweld/context.h>

namespace spotweld::cli {

enum class Phase : std::uint8_t { read, compile, run, write };

/// Shares out a command's time among its phases, starting with `read`. Kernels are compiled when first
/// needed, so whatever the context spends on that counts as `compile`, in any phase.
class PhaseTimer {
 public:
  explicit PhaseTimer(Context context) : context_(std::move(context)) {}

  /// Ends the current phase. A phase may be entered more than once.
  void enter(Phase phase);

  /// Goes on with another context, and keeps the figures of this one.
  void follow(Context context);

  /// Ends the current phase, and prints the totals on standard error.
  void report();

 private:
  using Clock = std::chrono::steady_clock;

  double& seconds(Phase phase) { return seconds_.at(static_cast<std::size_t>(phase)); }

  /// Of the context, and of those before it.
  [[nodiscard]] Statistics statistics() const;

  Context context_;
  Statistics earlier_;
  Phase phase_ = Phase::read;
  Clock::time_point start_ = Clock::now();
  double compile_seconds_at_start_ = 0;
  std::array<double, 4> seconds_{};
};

}  // namespace spotweld::cli
