#pragma once

#include <chrono>
#include <mutex>
#include <unordered_map>

#include <spotweld/profile.h>

#include "compiler/plan/plan.h"
#include "ir/interpreter/interpreter.h"

namespace spotweld::runtime {

/// Measures one call. It lives on the caller's stack, and is that thread's `current` one for as long, so that
/// the runtime's own helper programs need not be handed it.
class Profiler {
 public:
  using Clock = std::chrono::steady_clock;

  /// A point in the call.
  struct Mark {
    Clock::time_point time;
    Clock::duration compiling{};  ///< How much of the time until then went on compiling.
  };

  /// While one exists, on any thread, the call's time counts as compiling. It does nothing for null.
  class Compiling {
   public:
    explicit Compiling(Profiler* profiler);
    Compiling(const Compiling&) = delete;
    Compiling& operator=(const Compiling&) = delete;
    ~Compiling();

   private:
    Profiler* profiler_;
  };

  /// With no `report`, it measures nothing.
  explicit Profiler(Profile* report);
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  ~Profiler();

  /// Null unless this thread is in a call that is being measured.
  static Profiler* current();

  /// Counts the time since the last phase ended for `phase`, but for what went on compiling.
  void end_phase(double Profile::* phase);

  [[nodiscard]] Mark mark();
  /// Counts a run of `step` that began at `start`. `values` must hold its output, and still its operands.
  void step_ran(const compiler::Step& step, const Mark& start, ir::Environment& values);
  /// Lists the steps of the call's own plan. `columns` has the names of those in each of its first
  /// parameters.
  void list_steps(const compiler::Plan& plan, const ir::Exprs& parameters,
                  const std::vector<std::vector<std::string>>& columns);

  /// Overwrites the report. A call that fails leaves it as it was.
  void finish();

 private:
  Profile* report_;
  Profiler* outer_;
  Profile profile_;
  Mark phase_start_;

  std::mutex mutex_;  ///< Guards all below.
  std::unordered_map<const compiler::Step*, StepProfile> steps_;
  int compilers_ = 0;
  Clock::time_point compiling_since_;
  Clock::duration compiling_{};
};

}  // namespace spotweld::runtime
