#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include <spotweld/host.h>

#include "ir/data/source.h"

namespace spotweld::runtime {

/// Runs independent tasks. Any thread may use it.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  [[nodiscard]] virtual int threads() const = 0;
  /// The least work that is worth a task, given the usual figure. It is 2 or more, and must not depend on the
  /// threads.
  [[nodiscard]] virtual std::int64_t grain(std::int64_t usual) const { return usual; }
  /// Calls `task` once with each number below `count`, in any order, and waits. `task` must not throw.
  virtual void run(std::size_t count, const std::function<void(std::size_t)>& task) = 0;
};

/// `executor` for tasks that may throw. It must outlive the result.
ir::RunTasks tasks_on(Executor& executor);
/// The same, with `most` tasks at most running at once.
ir::RunTasks tasks_on(Executor& executor, std::int64_t most);

/// The most that `make_executor` takes.
int most_threads();

/// The calling thread alone for 1, else a TBB arena of its own, which starts when first needed. With 0, one
/// thread for each core that the process may use, within its CPU quota. The child of a process that has made
/// such an arena gets the calling thread alone.
std::unique_ptr<Executor> make_executor(int threads);
/// The host's threads, or for null the calling thread alone.
std::unique_ptr<Executor> make_executor(std::shared_ptr<Scheduler> scheduler);

}  // namespace spotweld::runtime
