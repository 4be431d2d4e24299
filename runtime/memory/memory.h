#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "ir/data/value.h"
#include "runtime/memory/buffer_pool.h"
#include "runtime/memory/spill_space.h"

namespace spotweld::runtime {

using Bytes = std::shared_ptr<std::byte>;

/// Hands out uninitialised memory under a limit. What it hands out may outlive it. Any thread may use it.
///
/// Data that wait for a later step may take half of the limit, and spill past that. The other half is for
/// running tasks and for results.
class Memory {
 public:
  /// With 0, there is no limit.
  explicit Memory(std::int64_t limit, std::shared_ptr<Allocator> allocator = nullptr,
                  SpillOptions spill = {.limit = 0});

  [[nodiscard]] std::int64_t limit() const { return limit_; }
  [[nodiscard]] std::int64_t available() const { return limit_ - shared_->used; }
  /// The most that was ever in use at once.
  [[nodiscard]] std::int64_t peak() const { return shared_->peak; }
  /// Whether `bytes` more of waiting data should spill.
  [[nodiscard]] bool is_short_of(std::int64_t bytes) const { return shared_->used + bytes > limit_ / 2; }
  /// About how many bytes a task may build before it hands them to a sink. It depends on the limit alone, so
  /// results may depend on it.
  [[nodiscard]] std::int64_t task_budget() const;
  /// How many tasks that each hold `bytes` may run at once. It is 1 at least.
  [[nodiscard]] std::int64_t tasks_that_fit(std::int64_t bytes) const;
  [[nodiscard]] SpillSpace& spill_space() const { return shared_->spill; }

  struct EndReuse {
    void operator()(BufferPool* pool) const { pool->close(); }
  };
  using Reuse = std::unique_ptr<BufferPool, EndReuse>;
  /// A run lasts while the guard that this gives lives, which must not outlive the memory.
  [[nodiscard]] Reuse reuse_buffers() const;

  /// Room for `count` things of `size` bytes. Throws `out_of_memory`, for a negative count too.
  [[nodiscard]] Bytes allocate(std::int64_t count, std::int64_t size) const;
  /// Packed result columns for `length` flat elements.
  [[nodiscard]] ir::Chunk allocate(const Type& element, std::int64_t length) const;

  /// All of the buffer that `owner` keeps alive, if `allocate` took it from the system. Otherwise it is
  /// empty.
  [[nodiscard]] static Buffer system_buffer(const std::shared_ptr<const void>& owner);

  /// Throws `OutOfMemory`: `bytes` more do not fit the limit.
  [[noreturn]] void refuse(std::int64_t bytes) const;

 private:
  struct Shared {
    Shared(std::int64_t limit, std::shared_ptr<Allocator> allocator, SpillOptions options)
        : pool(limit, std::move(allocator)), spill(std::move(options)) {}
    BufferPool pool;
    SpillSpace spill;
    std::atomic<std::int64_t> used = 0;
    std::atomic<std::int64_t> peak = 0;
  };

  struct GiveBack;

  std::int64_t limit_;
  std::shared_ptr<Shared> shared_;
  std::shared_ptr<void> retirement_;  ///< Empties the pool, which lasts as long as any buffer does.
};

/// Packed result columns in `space` for `length` flat elements. `allocate` is given the size of one scalar.
ir::Chunk result_columns(const Type& element, std::int64_t length, const ir::DeviceSpace* space,
                         const std::function<Bytes(std::int64_t)>& allocate);

/// The bytes of one flat element, packed.
std::int64_t flat_size(const Type& element);

/// `left * right`, which counts elements. Throws `out_of_memory` if it overflows.
std::int64_t element_count(std::int64_t left, std::int64_t right);

/// The elements of a column that was just allocated, and that nothing reads yet.
template <class T>
T* writable(const ir::Column& column) {
  return reinterpret_cast<T*>(const_cast<std::byte*>(column.data));
}

}  // namespace spotweld::runtime
