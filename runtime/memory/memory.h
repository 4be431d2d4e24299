#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "ir/data/value.h"
#include "runtime/memory/buffer_pool.h"

namespace spotweld::runtime {

using Bytes = std::shared_ptr<std::byte>;

/// Hands out uninitialised memory under a limit. What it hands out may outlive it. Any thread may use it.
class Memory {
 public:
  /// With 0, there is no limit.
  explicit Memory(std::int64_t limit, std::shared_ptr<Allocator> allocator = nullptr)
      : limit_(limit), shared_(std::make_shared<Shared>(limit, std::move(allocator))) {}

  [[nodiscard]] std::int64_t limit() const { return limit_; }

  /// While the guard that this gives lives, freed buffers are kept for reuse.
  [[nodiscard]] std::shared_ptr<void> reuse_buffers() const;

  /// Room for `count` things of `size` bytes. Throws `out_of_memory`, for a negative count too.
  [[nodiscard]] Bytes allocate(std::int64_t count, std::int64_t size) const;
  /// Packed result columns for `length` flat elements.
  [[nodiscard]] ir::Chunk allocate(const Type& element, std::int64_t length) const;

 private:
  struct Shared {
    Shared(std::int64_t limit, std::shared_ptr<Allocator> allocator) : pool(limit, std::move(allocator)) {}
    BufferPool pool;
    std::atomic<std::int64_t> used = 0;
  };

  std::int64_t limit_;
  std::shared_ptr<Shared> shared_;
};

/// Packed result columns in `space` for `length` flat elements. `allocate` is given the size of one scalar.
ir::Chunk result_columns(const Type& element, std::int64_t length, const ir::DeviceSpace* space,
                         const std::function<Bytes(std::int64_t)>& allocate);

/// `left * right`, which counts elements. Throws `out_of_memory` if it overflows.
std::int64_t element_count(std::int64_t left, std::int64_t right);

/// The elements of a column that was just allocated, and that nothing reads yet.
template <class T>
T* writable(const ir::Column& column) {
  return reinterpret_cast<T*>(const_cast<std::byte*>(column.data));
}

}  // namespace spotweld::runtime
