#include "runtime/executor.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <optional>

#include <fmt/format.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <spotweld/error.h>

namespace spotweld::runtime {
namespace {

// TBB's own ceiling on a machine with few cores.
constexpr int kMostOversubscribed = 256;

class SerialExecutor : public Executor {
 public:
  [[nodiscard]] int threads() const override { return 1; }

  void run(std::size_t count, const std::function<void(std::size_t)>& task) override {
    for (std::size_t i = 0; i < count; ++i) task(i);
  }
};

class ArenaExecutor : public Executor {
 public:
  explicit ArenaExecutor(int threads) : threads_(threads), arena_(threads) {
    // TBB obeys the lowest of such requests, so every executor that needs one asks for the same.
    if (threads > tbb::info::default_concurrency()) {
      oversubscription_.emplace(tbb::global_control::max_allowed_parallelism, kMostOversubscribed);
    }
  }

  [[nodiscard]] int threads() const override { return threads_; }

  void run(std::size_t count, const std::function<void(std::size_t)>& task) override {
    if (count == 1) return task(0);
    arena_.execute([&] { tbb::parallel_for(std::size_t{0}, count, task, tbb::simple_partitioner()); });
  }

 private:
  int threads_;
  std::optional<tbb::global_control> oversubscription_;
  tbb::task_arena arena_;
};

}  // namespace

ir::RunTasks tasks_on(Executor& executor) {
  return [&executor](std::size_t count, const std::function<void(std::size_t)>& task) {
    std::atomic<std::size_t> lowest = count;
    std::exception_ptr failure;
    std::mutex mutex;
    executor.run(count, [&](std::size_t number) {
      try {
        if (number < lowest) task(number);
      } catch (...) {
        const std::lock_guard lock(mutex);
        if (number > lowest) return;
        lowest = number;
        failure = std::current_exception();
      }
    });
    if (failure) std::rethrow_exception(failure);
  };
}

int most_threads() { return std::max(tbb::info::default_concurrency(), kMostOversubscribed); }

std::unique_ptr<Executor> make_executor(int threads) {
  const int most = most_threads();
  if (threads < 0 || threads > most) {
    throw Error(ErrorCode::invalid_value, "options",
                fmt::format("threads is {}, outside 0..{}", threads, most));
  }
  if (threads == 0) threads = tbb::info::default_concurrency();
  if (threads == 1) return std::make_unique<SerialExecutor>();
  return std::make_unique<ArenaExecutor>(threads);
}

}  // namespace spotweld::runtime
