#include "bindings/cli/terminal/phase_timer.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "bindings/cli/terminal/console.h"

namespace spotweld::cli {

void PhaseTimer::enter(Phase phase) {
  const Clock::time_point now = Clock::now();
  const double elapsed = std::chrono::duration<double>(now - std::exchange(start_, now)).count();
  const double compiled = statistics().compile_seconds;
  // Threads that compile at once can spend more time between them than has passed.
  const double compiling = std::min(compiled - std::exchange(compile_seconds_at_start_, compiled), elapsed);
  seconds(Phase::compile) += compiling;
  seconds(std::exchange(phase_, phase)) += elapsed - compiling;
}

void PhaseTimer::follow(Context context) {
  earlier_ = statistics();
  context_ = std::move(context);
}

Statistics PhaseTimer::statistics() const {
  const Statistics own = context_.statistics();
  return {.programs_planned = earlier_.programs_planned + own.programs_planned,
          .kernels_compiled = earlier_.kernels_compiled + own.kernels_compiled,
          .compile_seconds = earlier_.compile_seconds + own.compile_seconds,
          .most_threads = std::max(earlier_.most_threads, own.most_threads),
          .kernels_from_disk = earlier_.kernels_from_disk + own.kernels_from_disk};
}

void PhaseTimer::report() {
  enter(phase_);
  const Statistics all = statistics();
  notify(fmt::format("read    {:8.3f} s", seconds(Phase::read)));
  notify(fmt::format("compile {:8.3f} s  (kernels: {}, and from disk: {})", seconds(Phase::compile),
                     all.kernels_compiled, all.kernels_from_disk));
  notify(
      fmt::format("run     {:8.3f} s  (most threads on a loop: {})", seconds(Phase::run), all.most_threads));
  notify(fmt::format("write   {:8.3f} s", seconds(Phase::write)));
}

}  // namespace spotweld::cli
