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
// What is kept between runs: so much at most, within one part in so many of the limit, and for so long.
constexpr std::int64_t kMostBetweenRuns = std::int64_t{1} << 30;
constexpr std::int64_t kShareBetweenRuns = 8;
constexpr std::chrono::seconds kLongestRest{10};
// Offering small pages costs as much as clearing them, so the system cannot take these back.
constexpr std::int64_t kMostSmallBetweenRuns = std::int64_t{64} << 20;

}  // namespace

Buffer KeptBuffers::take(std::int64_t size) {
  const auto fitting = by_size_.lower_bound(size);
  return fitting != by_size_.end() && fitting->first <= size + size / 8 ? remove(fitting) : Buffer();
}

Buffer KeptBuffers::take_largest() { return remove(std::prev(by_size_.end())); }

Buffer KeptBuffers::take_stale(Clock::time_point now, bool takes_small) {
  const auto stale = std::ranges::find_if(by_size_, [&](const Table::value_type& entry) {
    return (takes_small && entry.first < kHugePage) ||
           now - entry.second.offered.value_or(now) > kLongestRest;
  });
  return stale != by_size_.end() ? remove(stale) : Buffer();
}

// Only whole huge pages, so that none is split. A page that is written again is no longer on offer.
void KeptBuffers::offer_pages(Clock::time_point now) {
  for (auto& [size, entry] : by_size_) {
    if (entry.offered) continue;
    if (size >= kHugePage) madvise(entry.address, size - size % kHugePage, MADV_FREE);
    entry.offered = now;
  }
}

bool KeptBuffers::keep(Buffer buffer) noexcept {
  try {
    by_size_.emplace(buffer.size, Entry{buffer.address});
  } catch (const std::bad_alloc&) {
    return false;
  }
  bytes_ += buffer.size;
  return true;
}

Buffer KeptBuffers::remove(Table::iterator entry) {
  const Buffer buffer{entry->second.address, entry->first};
  bytes_ -= buffer.size;
  by_size_.erase(entry);
  return buffer;
}

BufferPool::BufferPool(std::int64_t limit, std::shared_ptr<Allocator> allocator)
    : limit_(limit),
      allocator_(std::move(allocator)),
      most_between_runs_(allocator_ != nullptr ? 0
                         : limit == 0          ? kMostBetweenRuns
                                               : std::min(kMostBetweenRuns, limit / kShareBetweenRuns)) {}

Buffer BufferPool::search(std::int64_t least, const auto& choose) {
  for (std::size_t i = 0; i < kShelves && kept_bytes_ >= least; ++i) {
    Shelf& shelf = shelves_[(own_stripe() + i) % kShelves];
    if (shelf.bytes < least) continue;
    const std::lock_guard lock(shelf.mutex);
    const Buffer found = shelf.bytes < least ? Buffer() : choose(shelf.kept);
    shelf.bytes -= found.size;
    kept_bytes_ -= found.size;
    if (found.size < kHugePage) small_bytes_ -= found.size;
    if (found.address != nullptr) return found;
  }
  return {};
}

Buffer BufferPool::take(std::int64_t size) {
  // Small pages take several times as long to fault in, which is worth a little waste.
  const std::int64_t rest = (kHugePage - size % kHugePage) % kHugePage;
  if (allocator_ == nullptr && rest <= std::min(size / 8, kHugePage / 4)) size += rest;
  if (size >= kLeastKept) {
    const Buffer kept = search(size, [&](KeptBuffers& shelf) { return shelf.take(size); });
    if (kept.address != nullptr) return note_lent(kept);
    const std::int64_t lent = lent_bytes_ + size;
    const std::int64_t ceiling = std::max(most_lent_.load(), lent) + kSlack;
    keep_at_most((limit_ == 0 ? ceiling : std::min(ceiling, limit_)) - lent);
  }
  Buffer buffer = allocate(size);
  if (buffer.address == nullptr && keep_at_most(0)) buffer = allocate(size);
  return buffer.size < kLeastKept ? buffer : note_lent(buffer);
}

Buffer BufferPool::note_lent(Buffer buffer) {
  raise_to(most_lent_, lent_bytes_ += buffer.size);
  return buffer;
}

void BufferPool::give_back(Buffer buffer) noexcept {
  if (buffer.size < kLeastKept) return free(buffer);
  lent_bytes_ -= buffer.size;
  Shelf& shelf = shelves_[own_stripe() % kShelves];
  std::unique_lock lock(shelf.mutex);
  const bool is_wanted = users_ > 0 || buffer.size <= most_between_runs_;
  const bool is_kept = is_wanted && shelf.kept.keep(buffer);
  shelf.bytes += is_kept ? buffer.size : 0;
  kept_bytes_ += is_kept ? buffer.size : 0;
  small_bytes_ += is_kept && buffer.size < kHugePage ? buffer.size : 0;
  rested_until_ = KeptBuffers::Clock::time_point();
  lock.unlock();
  if (!is_kept) free(buffer);
  if (is_kept && users_ == 0) rest(KeptBuffers::Clock::now());
}

void BufferPool::open() {
  const std::lock_guard lock(opening_);
  // The runs that a fork cut short never end.
  if (std::exchange(forks_, fork_count()) != fork_count()) users_ = 0;
  if (users_++ == 0) most_lent_ = std::min<std::int64_t>(most_lent_, lent_bytes_ + kept_bytes_);
}

void BufferPool::close() noexcept {
  if (--users_ <= 0 && kept_bytes_ > 0) rest(KeptBuffers::Clock::now());
}

void BufferPool::rest(KeptBuffers::Clock::time_point now) noexcept {
  if (now < rested_until_.load()) return;
  rested_until_ = now + std::chrono::seconds(1);
  const auto take_stale = [&](KeptBuffers& shelf) {
    const Buffer stale = shelf.take_stale(now, small_bytes_ > kMostSmallBetweenRuns);
    if (stale.address == nullptr && allocator_ == nullptr) shelf.offer_pages(now);
    return stale;
  };
  for (Buffer stale = search(1, take_stale); stale.address != nullptr; stale = search(1, take_stale))
    free(stale);
  keep_at_most(most_between_runs_);
}

void BufferPool::retire() noexcept {
  most_between_runs_ = 0;
  keep_at_most(0);
}

bool BufferPool::keep_at_most(std::int64_t bytes) noexcept {
  bool has_freed = false;
  while (kept_bytes_ > std::max<std::int64_t>(bytes, 0)) {
    const Buffer largest = search(1, [](KeptBuffers& shelf) { return shelf.take_largest(); });
    if (largest.address == nullptr) break;
    free(largest);
    has_freed = true;
  }
  return has_freed;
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
