#include "runtime/cpu/arena.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <iterator>

#include <spotweld/error.h>

namespace spotweld::runtime::cpu {
namespace {

constexpr std::int64_t kLargestSlab = 65536;
constexpr std::int64_t kLargestShared = kLargestSlab / 8;
constexpr std::int64_t kAlignment = 32;

// Four sizes between each power of two and the next, so that batches of about one size find each other's.
std::int64_t size_class(std::int64_t size) {
  const auto step = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(size) / 4);
  return (size + step - 1) / step * step;
}

}  // namespace

std::byte* Arena::allocate(std::int64_t count, std::int64_t size) {
  // Never empty, so that every address lies inside its region.
  const std::int64_t bytes = (element_count(count, size) / kAlignment + 1) * kAlignment;
  if (bytes > kLargestShared) return add_region(large_, count * size);
  if (slabs_.empty() || used_ + bytes > slabs_.back().size) {
    add_region(slabs_,
               std::max(bytes, slabs_.empty() ? kFirstSlab : std::min(2 * slabs_.back().size, kLargestSlab)));
    used_ = 0;
  }
  used_ += bytes;
  return slabs_.back().bytes.get() + used_ - bytes;
}

std::byte* Arena::add_region(Regions& regions, std::int64_t size) {
  if (freeing_ == Freeing::at_once)
    return regions.emplace_back(Region{memory_->allocate(size, 1), size}).bytes.get();
  auto best = spare_.end();
  for (auto region = spare_.begin(); region != spare_.end(); ++region) {
    if (region->size >= size && (best == spare_.end() || region->size < best->size)) best = region;
  }
  if (best != spare_.end()) {
    regions.push_back(std::move(*best));
    spare_.erase(best);
  } else {
    // With room for every region in each list, moving one never allocates.
    const std::size_t count = std::bit_ceil(slabs_.size() + large_.size() + spare_.size() + 1);
    for (Regions* list : {&slabs_, &large_, &spare_}) list->reserve(count);
    regions.push_back(new_region(size_class(size)));
  }
  return regions.back().bytes.get();
}

// Buffers that double leave spares of as much again. Any more are from work that was smaller than this.
Arena::Region Arena::new_region(std::int64_t size) {
  std::ranges::sort(spare_, std::greater(), &Region::size);
  const std::int64_t in_use = bytes() - bytes_of(spare_) + size;
  while (bytes_of(spare_) > in_use) spare_.pop_back();
  try {
    return {memory_->allocate(size, 1), size};
  } catch (const Error&) {
    if (spare_.empty()) throw;
  }
  spare_.clear();
  return {memory_->allocate(size, 1), size};
}

std::int64_t Arena::bytes_of(const Regions& regions) {
  std::int64_t bytes = 0;
  for (const Region& region : regions) bytes += region.size;
  return bytes;
}

void Arena::free(Regions& regions, Regions::iterator first, Regions::iterator end) {
  if (freeing_ == Freeing::never) std::move(first, end, std::back_inserter(spare_));
  regions.erase(first, end);
}

void Arena::discard(const std::byte* address) {
  const auto found = std::find_if(large_.rbegin(), large_.rend(),
                                  [&](const Region& region) { return region.bytes.get() == address; });
  if (found != large_.rend()) free(large_, std::next(found).base(), found.base());
}

void Arena::release() {
  if (!large_.empty()) free(large_, large_.begin(), large_.end());
  if (slabs_.size() > 1) free(slabs_, slabs_.begin(), slabs_.end() - 1);
  used_ = 0;
}

Bytes Arena::owner_of(const std::byte* address) const {
  for (const auto* regions : {&large_, &slabs_}) {
    for (const auto& [bytes, size] : *regions) {
      const auto offset = std::bit_cast<std::uintptr_t>(address) - std::bit_cast<std::uintptr_t>(bytes.get());
      if (offset < static_cast<std::uintptr_t>(size)) return bytes;
    }
  }
  return nullptr;
}

}  // namespace spotweld::runtime::cpu
