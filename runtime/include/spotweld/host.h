#pragma once

// What a host may lend a context, in place of the context's own: memory and threads.

#include <cstddef>
#include <functional>
#include <memory>

#include <spotweld/export.h>

namespace spotweld {

/// Supplies all the memory that `Options::memory_limit` counts. Any thread may call it, also after the
/// context is gone, for as long as a result lives.
class SPOTWELD_API Allocator {
 public:
  Allocator() = default;
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;
  virtual ~Allocator() = default;

  /// Gives null to refuse, which makes the call fail with `out_of_memory`. The size is never 0.
  virtual void* allocate(std::size_t size, std::size_t alignment) noexcept = 0;
  virtual void deallocate(void* address, std::size_t size, std::size_t alignment) noexcept = 0;
};

/// Runs the tasks of parallel loops. Several threads may call it at once, and so may a task.
class SPOTWELD_API Scheduler {
 public:
  using Task = std::function<void(std::size_t)>;

  Scheduler() = default;
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  virtual ~Scheduler() = default;

  /// How many tasks may run at once.
  [[nodiscard]] virtual int threads() const = 0;
  /// Calls `task` once with each number below `count`, in any order, and waits. `task` never throws.
  virtual void run(std::size_t count, const Task& task) = 0;
};

namespace detail {
SPOTWELD_API void run_in_this_arena(std::size_t count, const Scheduler::Task& task);
}

/// Runs tasks in a `tbb::task_arena` of the host's, which must outlive the context. The host must use the
/// same shared oneTBB library as Spotweld. A thread that waits for these tasks takes up none of the host's.
template <class Arena>
std::shared_ptr<Scheduler> arena_scheduler(Arena& arena) {
  class InArena : public Scheduler {
   public:
    explicit InArena(Arena& lent) : arena_(lent) {}
    [[nodiscard]] int threads() const override { return arena_.max_concurrency(); }
    void run(std::size_t count, const Task& task) override {
      arena_.execute([&] { detail::run_in_this_arena(count, task); });
    }

   private:
    Arena& arena_;
  };
  return std::make_shared<InArena>(arena);
}

}  // namespace spotweld
