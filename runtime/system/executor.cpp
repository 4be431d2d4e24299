#include "runtime/system/executor.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <limits>
#include <mutex>
#include <optional>
#include <tuple>
#include <utility>

#include <fmt/format.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <sched.h>

#include <spotweld/error.h>

#include "ir/interpreter/watch.h"
#include "runtime/system/fork.h"
#include "runtime/system/quotas.h"
#include "runtime/system/task_watch.h"

namespace spotweld::runtime {
namespace {

thread_local ir::Watch* watch_of_task = nullptr;

// TBB's own ceiling on a machine with few cores.
constexpr int kMostOversubscribed = 256;

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

// A child has none of the workers that TBB started for its parent, and may have their locks.
bool may_use_tbb() {
  constexpr std::uint32_t kUnused = std::numeric_limits<std::uint32_t>::max();
  static std::atomic<std::uint32_t> first_user = kUnused;
  std::uint32_t user = kUnused;
  return first_user.compare_exchange_strong(user, fork_count()) || user == fork_count();
}

class OwnArena : public Scheduler {
 public:
  explicit OwnArena(int threads) : threads_(threads), arena_(threads) {
    // TBB obeys the lowest of such requests, so every arena that needs one asks for the same.
    if (threads > usable_cores())
      oversubscription_.emplace(tbb::global_control::max_allowed_parallelism, most_threads());
  }

  [[nodiscard]] int threads() const override { return threads_; }

  void run(std::size_t count, const Task& task) override {
    arena_.execute([&] { detail::run_in_this_arena(count, task); });
  }

 private:
  int threads_;
  std::optional<tbb::global_control> oversubscription_;
  tbb::task_arena arena_;
};

/// Uses the calling thread alone if it has no scheduler, or if that one's threads were left behind by a fork.
class ScheduledExecutor : public Executor {
 public:
  explicit ScheduledExecutor(std::shared_ptr<Scheduler> scheduler)
      : scheduler_(std::make_unique<std::shared_ptr<Scheduler>>(std::move(scheduler))) {}

  // A scheduler's destructor might wait for those threads.
  ~ScheduledExecutor() override {
    if (fork_count() != forks_) std::ignore = scheduler_.release();
  }

  [[nodiscard]] int threads() const override {
    return is_serial() ? 1 : std::max((*scheduler_)->threads(), 1);
  }

  void run(std::size_t count, const Scheduler::Task& task) override {
    if (count > 1 && !is_serial()) return (*scheduler_)->run(count, task);
    for (std::size_t i = 0; i < count; ++i) task(i);
  }

 private:
  [[nodiscard]] bool is_serial() const { return *scheduler_ == nullptr || fork_count() != forks_; }

  std::unique_ptr<std::shared_ptr<Scheduler>> scheduler_;
  std::uint32_t forks_ = fork_count();
};

}  // namespace

ir::Watch* task_watch() { return ir::Watch::current() != nullptr ? ir::Watch::current() : watch_of_task; }

ir::RunTasks tasks_on(Executor& executor) { return tasks_on(executor, std::numeric_limits<int>::max()); }

ir::RunTasks tasks_on(Executor& executor, std::int64_t most) {
  return [&executor, most](std::size_t count, const std::function<void(std::size_t)>& task) {
    ir::Watch* watch = task_watch();
    std::atomic<std::size_t> lowest = count;
    std::exception_ptr failure;
    std::mutex mutex;
    const auto run_one = [&](std::size_t number) {
      if (number >= lowest) return;
      ir::Watch* const outer = std::exchange(watch_of_task, watch);
      try {
        poll(watch);
        task(number);
      } catch (...) {
        const std::lock_guard lock(mutex);
        if (number <= lowest) {
          lowest = number;
          failure = std::current_exception();
        }
      }
      watch_of_task = outer;
    };
    if (std::cmp_less_equal(count, most) || executor.threads() <= most) {
      executor.run(count, std::ref(run_one));
    } else {
      std::atomic<std::size_t> next = 0;
      executor.run(most, [&](std::size_t /*worker*/) {
        for (std::size_t number = next++; number < count; number = next++) run_one(number);
      });
    }
    if (failure) std::rethrow_exception(failure);
  };
}

int most_threads() { return std::max(usable_cores(), kMostOversubscribed); }

std::unique_ptr<Executor> make_executor(int threads) {
  const int most = most_threads();
  if (threads < 0 || threads > most) {
    throw Error(ErrorCode::invalid_value, "options",
                fmt::format("threads is {}, outside 0..{}", threads, most));
  }
  if (threads == 0) threads = std::min(usable_cores(), cpu_quota().value_or(most));
  return make_executor(threads > 1 && may_use_tbb() ? std::make_shared<OwnArena>(threads) : nullptr);
}

std::unique_ptr<Executor> make_executor(std::shared_ptr<Scheduler> scheduler) {
  return std::make_unique<ScheduledExecutor>(std::move(scheduler));
}

}  // namespace spotweld::runtime

// Isolated, so that a thread that waits is not held up by a long task of another call's.
void spotweld::detail::run_in_this_arena(std::size_t count, const Scheduler::Task& task) {
  tbb::this_task_arena::isolate(
      [&] { tbb::parallel_for(std::size_t{0}, count, task, tbb::simple_partitioner()); });
}
