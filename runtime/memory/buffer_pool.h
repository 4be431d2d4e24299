#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include <spotweld/host.h>

#include "runtime/system/fork.h"

namespace spotweld::runtime {

/// Makes `most` at least `value`.
inline void raise_to(std::atomic<std::int64_t>& most, std::int64_t value) {
  for (std::int64_t seen = most; value > seen && !most.compare_exchange_weak(seen, value);) {
  }
}

struct Buffer {
  std::byte* address = nullptr;
  std::int64_t size = 0;
};

/// Buffers that wait to be used again.
class KeptBuffers {
 public:
  using Clock = std::chrono::steady_clock;

  /// One of `size` or a little more, whose address is null if there is none.
  Buffer take(std::int64_t size);
  Buffer take_largest();
  /// One that has waited too long, or with `takes_small` one that is less than a huge page, if there is any.
  Buffer take_stale(Clock::time_point now, bool takes_small);
  /// Lets the system take back the pages of all of them, if it needs to.
  void offer_pages(Clock::time_point now);
  /// False if there is no room to note it.
  [[nodiscard]] bool keep(Buffer buffer) noexcept;

  [[nodiscard]] std::int64_t bytes() const { return bytes_; }

 private:
  struct Entry {
    std::byte* address = nullptr;
    std::optional<Clock::time_point> offered;
  };
  using Table = std::multimap<std::int64_t, Entry>;

  Buffer remove(Table::iterator entry);

  Table by_size_;
  std::int64_t bytes_ = 0;
};

/// Takes memory from the host's allocator or the system, and keeps large buffers that were freed for the next
/// request: the system clears each new page, which costs more than most kernels do. What it keeps adds little
/// to the most that was in use at once. Any thread may use it.
///
/// Between runs it keeps less, and for a few seconds, and the system may take those pages back. A host's
/// allocator gets all its memory back then.
class BufferPool {
 public:
  using Buffer = runtime::Buffer;

  /// Kept buffers never take the total past `limit`, unless that is 0.
  explicit BufferPool(std::int64_t limit, std::shared_ptr<Allocator> allocator = nullptr);
  BufferPool(const BufferPool&) = delete;
  BufferPool& operator=(const BufferPool&) = delete;
  ~BufferPool() { retire(); }

  /// A buffer of `size` or a little more, whose address is null if the system has none.
  Buffer take(std::int64_t size);
  void give_back(Buffer buffer) noexcept;

  /// These come in pairs, around each run.
  void open();
  void close() noexcept;
  /// Frees what is not worth keeping between runs.
  void rest(KeptBuffers::Clock::time_point now) noexcept;
  /// From now on, nothing is kept between runs.
  void retire() noexcept;

  [[nodiscard]] std::int64_t kept_bytes() const { return kept_bytes_; }
  [[nodiscard]] bool has_allocator() const { return allocator_ != nullptr; }

 private:
  /// A thread gives back to its own shelf, and looks there first.
  struct alignas(64) Shelf {
    Mutex mutex;  ///< Never held while the allocator runs.
    KeptBuffers kept;
    std::atomic<std::int64_t> bytes = 0;  ///< Of those, for a look without the mutex.
  };
  static constexpr std::size_t kShelves = 16;

  /// The first buffer that `choose` takes from a shelf that keeps `least` bytes or more.
  Buffer search(std::int64_t least, const auto& choose);
  Buffer note_lent(Buffer buffer);
  /// Gives whether it freed any.
  bool keep_at_most(std::int64_t bytes) noexcept;
  [[nodiscard]] Buffer allocate(std::int64_t size) const noexcept;
  void free(Buffer buffer) const noexcept;

  std::int64_t limit_;
  std::shared_ptr<Allocator> allocator_;
  std::atomic<std::int64_t> most_between_runs_;
  std::array<Shelf, kShelves> shelves_;
  std::atomic<std::int64_t> kept_bytes_ = 0;
  std::atomic<std::int64_t> small_bytes_ = 0;  ///< Of those, in buffers of less than a huge page.
  /// Until then `rest` would do next to nothing, unless a buffer is given back.
  std::atomic<KeptBuffers::Clock::time_point> rested_until_;
  std::atomic<std::int64_t> lent_bytes_ = 0;
  std::atomic<std::int64_t> most_lent_ = 0;
  std::atomic<int> users_ = 0;
  Mutex opening_;
  std::uint32_t forks_ = 0;
};

}  // namespace spotweld::runtime
