#include "runtime/cpu/task.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "ir/foreign.h"
#include "ir/key_hash.h"

namespace spotweld::runtime::cpu {
namespace {

constexpr std::int64_t kFirstSlab = 2048;
constexpr std::int64_t kLargestSlab = 65536;
constexpr std::int64_t kLargestShared = kLargestSlab / 8;
constexpr std::int64_t kAlignment = 32;

std::byte* reallocate(Arena& arena, std::byte* old, std::int64_t used, std::int64_t wanted,
                      std::int64_t size) {
  std::byte* grown = arena.allocate(wanted, size);
  if (old == nullptr) return grown;
  std::memcpy(grown, old, used * size);
  arena.discard(old);
  return grown;
}

std::byte* release(Arena& arena, std::byte* /*old*/, std::int64_t /*unused*/, std::int64_t /*unused*/,
                   std::int64_t /*unused*/) {
  arena.release();
  return nullptr;
}

std::byte* grow_table(Arena& arena, std::byte* old, std::int64_t count, std::int64_t wanted,
                      std::int64_t /*unused*/) {
  constexpr std::int64_t kSlotSize = 2 * sizeof(std::uint64_t);
  std::byte* grown = arena.allocate(wanted, kSlotSize);
  std::memset(grown, 0, wanted * kSlotSize);
  const auto* slots = reinterpret_cast<const std::uint64_t*>(old);
  for (std::int64_t slot = 0; slot < count; ++slot) {
    const std::uint64_t occupant = slots[2 * slot + 1];
    if (occupant != 0)
      ir::insert_slot(reinterpret_cast<std::uint64_t*>(grown), wanted, slots[2 * slot], occupant);
  }
  arena.discard(old);
  return grown;
}

std::byte* call_function(Arena& /*arena*/, std::byte* pointers, std::int64_t count, std::int64_t function,
                         std::int64_t /*unused*/) {
  ir::call_with_pointers(std::bit_cast<Function::Address>(function),
                         {reinterpret_cast<void* const*>(pointers), static_cast<std::size_t>(count)});
  return pointers;
}

}  // namespace

std::byte* Arena::allocate(std::int64_t count, std::int64_t size) {
  // Never empty, so that every address lies inside its region.
  const std::int64_t bytes = (element_count(count, size) / kAlignment + 1) * kAlignment;
  if (bytes > kLargestShared)
    return large_.emplace_back(Region{memory_->allocate(count, size), count * size}).bytes.get();
  if (slabs_.empty() || used_ + bytes > slabs_.back().size) {
    const std::int64_t slab =
        std::max(bytes, slabs_.empty() ? kFirstSlab : std::min(2 * slabs_.back().size, kLargestSlab));
    slabs_.push_back({memory_->allocate(slab, 1), slab});
    used_ = 0;
  }
  used_ += bytes;
  return slabs_.back().bytes.get() + used_ - bytes;
}

void Arena::discard(const std::byte* address) {
  const auto found = std::find_if(large_.rbegin(), large_.rend(),
                                  [&](const Region& region) { return region.bytes.get() == address; });
  if (found != large_.rend()) large_.erase(std::next(found).base());
}

void Arena::release() {
  large_.clear();
  if (slabs_.size() > 1) slabs_.erase(slabs_.begin(), slabs_.end() - 1);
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

// Generated code cannot unwind, so an exception waits here until the kernel has returned.
template <Task::Service kService>
Task::Word Task::serve(TaskHeader* header, Word arena, Word old, Word first, Word second,
                       Word third) noexcept {
  auto& task = *static_cast<Task*>(header);
  try {
    while (task.arenas_.size() <= arena) task.arenas_.emplace_back(task.memory_);
    const auto number = [](Word word) { return static_cast<std::int64_t>(word); };
    return std::bit_cast<Word>(kService(task.arenas_[arena], std::bit_cast<std::byte*>(old), number(first),
                                        number(second), number(third)));
  } catch (...) {
    task.failure_ = std::current_exception();
    return 0;
  }
}

Task::Task(const Memory& memory)
    : TaskHeader{{serve<reallocate>, serve<release>, serve<grow_table>, serve<call_function>}},
      memory_(memory) {}

Bytes Task::owner_of(const std::byte* address) const {
  return arenas_.empty() ? nullptr : arenas_[0].owner_of(address);
}

void Task::rethrow() const {
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace spotweld::runtime::cpu
