#pragma once

#include <algorithm>
#include <cstdint>

#include "ir/data/source.h"
#include "ir/interpreter/watch.h"
#include "runtime/memory/memory.h"
#include "runtime/system/executor.h"

namespace spotweld::runtime {

/// The threads and the memory with which to sort.
class SortTeam {
 public:
  /// The calling thread alone.
  SortTeam(const Memory& memory, ir::Watch* watch) : memory_(memory), watch_(watch) {}
  SortTeam(const Memory& memory, ir::Watch* watch, Executor& executor)
      : memory_(memory),
        watch_(watch),
        executor_(&executor),
        threads_(executor.threads()),
        grain_(executor.grain(threads_ == 1 ? kGrainAlone : kGrainShared)) {}

  [[nodiscard]] SortTeam alone() const { return {memory_, watch_}; }
  [[nodiscard]] const Memory& memory() const { return memory_; }
  /// The fewest elements that are worth a task.
  [[nodiscard]] std::int64_t grain() const { return grain_; }
  /// Into how many tasks to cut a pass over `count` elements.
  [[nodiscard]] std::int64_t tasks_for(std::int64_t count) const {
    if (count < 2 * grain_) return 1;
    return std::min(count / grain_, std::max(kTasksPerThread * threads_, count / kLongestTask));
  }

  /// Calls `task` with each number below `count`, and polls before each.
  template <class Task>
  void run(std::int64_t count, const Task& task) const {
    if (count == 1) return task(0);
    const auto polled = [&](std::size_t number) {
      ir::poll(watch_);
      task(static_cast<std::int64_t>(number));
    };
    executor_ == nullptr ? ir::in_turn(count, polled) : tasks_on (*executor_)(count, polled);
  }

  /// Calls `task(number, first, end)` for each of the `tasks_for(count)` ranges.
  template <class Task>
  void for_each_range(std::int64_t count, const Task& task) const {
    const std::int64_t tasks = tasks_for(count);
    if (tasks == 1) return task(0, 0, count);
    run(tasks,
        [&](std::int64_t number) { task(number, count * number / tasks, count * (number + 1) / tasks); });
  }

 private:
  // One thread splits its work only so that it can be cancelled.
  static constexpr std::int64_t kGrainAlone = 1 << 23;
  static constexpr std::int64_t kGrainShared = 1 << 14;
  static constexpr std::int64_t kLongestTask = 1 << 22;
  static constexpr std::int64_t kTasksPerThread = 4;

  const Memory& memory_;
  ir::Watch* watch_;
  Executor* executor_ = nullptr;
  std::int64_t threads_ = 1;
  std::int64_t grain_ = kGrainAlone;
};

}  // namespace spotweld::runtime
