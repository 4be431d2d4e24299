#include "runtime/memory/buffer_pool.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <new>
#include <utility>

#include <sys/mman.h>

namespace spotweld::runtime {
namespace {

constexpr std::int64_t kCacheLine = 64;
constexpr std::int64_t kHugePage = std::int64_t{2} << 20;
// `malloc` reuses anything smaller by itself.
constexpr std::int64_t kLeastKept = std::int64_t{128} << 10;
// Room for the buffers that tasks outgrow, and that the next task will want.
constexpr std::int64_t kSlack = std::int64_t{32} << 20;

}  // namespace

Buffer KeptBuffers::take(std::int64_t size) {
  const auto fitting = by_size_.lower_bound(size);
  return fitting != by_size_.end() && fitting->first <= size + size / 8 ? remove(fitting) : Buffer();
}

Buffer KeptBuffers::take_largest() { return remove(std::prev(by_size_.end())); }

bool KeptBuffers::keep(Buffer buffer) noexcept {
  try {
    by_size_.emplace(buffer.size, buffer.address);
  } catch (const std::bad_alloc&) {
    return false;
  }
  bytes_ += buffer.size;
  return true;
}

Buffer KeptBuffers::remove(Table::iterator entry) {
  const Buffer buffer{entry->second, entry->first};
  bytes_ -= buffer.size;
  by_size_.erase(entry);
  return buffer;
}

Buffer BufferPool::take(std::int64_t size) {
  if (size >= kLeastKept) {
    std::unique_lock lock(mutex_);
    if (const Buffer kept = kept_.take(size); kept.address != nullptr) return note_lent(kept);
    const std::int64_t lent = lent_bytes_ + size;
    const std::int64_t ceiling = std::max(most_lent_, lent) + kSlack;
    lock.unlock();
    keep_at_most((limit_ == 0 ? ceiling : std::min(ceiling, limit_)) - lent);
  }
  Buffer buffer = allocate(size);
  if (buffer.address == nullptr && keep_at_most(0)) buffer = allocate(size);
  if (buffer.size < kLeastKept) return buffer;
  const std::lock_guard lock(mutex_);
  return note_lent(buffer);
}

Buffer BufferPool::note_lent(Buffer buffer) {
  lent_bytes_ += buffer.size;
  most_lent_ = std::max(most_lent_, lent_bytes_);
  return buffer;
}

void BufferPool::give_back(Buffer buffer) noexcept {
  if (buffer.size >= kLeastKept) {
    const std::lock_guard lock(mutex_);
    lent_bytes_ -= buffer.size;
    if (users_ > 0 && kept_.keep(buffer)) return;
  }
  free(buffer);
}

void BufferPool::open() {
  const std::lock_guard lock(mutex_);
  // The runs that a fork cut short never end.
  if (std::exchange(forks_, fork_count()) != fork_count()) users_ = 0;
  if (users_++ == 0) most_lent_ = lent_bytes_;
}

void BufferPool::close() noexcept {
  std::unique_lock lock(mutex_);
  if (--users_ > 0) return;
  lock.unlock();
  keep_at_most(0);
}

std::int64_t BufferPool::kept_bytes() {
  const std::lock_guard lock(mutex_);
  return kept_.bytes();
}

bool BufferPool::keep_at_most(std::int64_t bytes) noexcept {
  for (bool has_freed = false;; has_freed = true) {
    std::unique_lock lock(mutex_);
    if (kept_.bytes() <= std::max<std::int64_t>(bytes, 0)) return has_freed;
    const Buffer largest = kept_.take_largest();
    lock.unlock();
    free(largest);
  }
}

Buffer BufferPool::allocate(std::int64_t size) const noexcept {
  void* address = nullptr;
  if (allocator_ != nullptr) {
    address = allocator_->allocate(size, kCacheLine);
  } else if (posix_memalign(&address, size >= kHugePage ? kHugePage : kCacheLine, size) != 0) {
    return {};
  } else if (size >= kHugePage) {
    madvise(address, size, MADV_HUGEPAGE);
  }
  return address == nullptr ? Buffer() : Buffer{static_cast<std::byte*>(address), size};
}

void BufferPool::free(Buffer buffer) const noexcept {
  allocator_ != nullptr ? allocator_->deallocate(buffer.address, buffer.size, kCacheLine)
                        : std::free(buffer.address);
}

}  // namespace spotweld::runtime
