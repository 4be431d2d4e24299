#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>

#include <spotweld/host.h>

#include "runtime/system/fork.h"

namespace spotweld::runtime {

struct Buffer {
  std::byte* address = nullptr;
  std::int64_t size = 0;
};

/// Buffers that wait to be used again.
class KeptBuffers {
 public:
  /// One of `size` or a little more, whose address is null if there is none.
  Buffer take(std::int64_t size);
  Buffer take_largest();
  /// False if there is no room to note it.
  [[nodiscard]] bool keep(Buffer buffer) noexcept;

  [[nodiscard]] std::int64_t bytes() const { return bytes_; }

 private:
  using Table = std::multimap<std::int64_t, std::byte*>;

  Buffer remove(Table::iterator entry);

  Table by_size_;
  std::int64_t bytes_ = 0;
};

/// Takes memory from the host's allocator or the system, and while any program runs keeps large buffers that
/// were freed for the next request: the system clears each new page, which costs more than most kernels do.
/// What it keeps adds little to the most that was in use at once. Any thread may use it.
class BufferPool {
 public:
  using Buffer = runtime::Buffer;

  /// Kept buffers never take the total past `limit`, unless that is 0.
  explicit BufferPool(std::int64_t limit, std::shared_ptr<Allocator> allocator = nullptr)
      : limit_(limit), allocator_(std::move(allocator)) {}

  /// A buffer of `size` or a little more, whose address is null if the system has none.
  Buffer take(std::int64_t size);
  void give_back(Buffer buffer) noexcept;

  /// These come in pairs, and the last `close` frees all that is kept.
  void open();
  void close() noexcept;

  [[nodiscard]] std::int64_t kept_bytes();
  [[nodiscard]] bool has_allocator() const { return allocator_ != nullptr; }

 private:
  /// The mutex must be held.
  Buffer note_lent(Buffer buffer);
  /// Gives whether it freed any.
  bool keep_at_most(std::int64_t bytes) noexcept;
  [[nodiscard]] Buffer allocate(std::int64_t size) const noexcept;
  void free(Buffer buffer) const noexcept;

  std::int64_t limit_;
  std::shared_ptr<Allocator> allocator_;
  Mutex mutex_;  ///< Never held while the allocator runs.
  std::uint32_t forks_ = 0;
  KeptBuffers kept_;
  std::int64_t lent_bytes_ = 0;
  std::int64_t most_lent_ = 0;
  int users_ = 0;
};

}  // namespace spotweld::runtime
