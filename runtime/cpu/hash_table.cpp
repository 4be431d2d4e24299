#include "runtime/cpu/hash_table.h"

#include <algorithm>
#include <atomic>
#include <bit>

namespace spotweld::runtime::cpu {
namespace {

constexpr std::int64_t kGrain = 1 << 17;
constexpr std::int64_t kLookAhead = 16;

void in_parallel(Executor& executor, std::int64_t count,
                 const std::function<void(std::int64_t, std::int64_t)>& run) {
  const std::int64_t grain = executor.grain(kGrain);
  executor.run((count + grain - 1) / grain, [&](std::size_t task) {
    const std::int64_t first = static_cast<std::int64_t>(task) * grain;
    run(first, std::min(first + grain, count));
  });
}

}  // namespace

// Threads race for slots, which changes how far a probe goes, and never what it finds.
ir::Vector make_hash_table(const ir::Vector& hashes, const Memory& memory, Executor& executor) {
  const std::uint64_t last = std::bit_ceil(2 * static_cast<std::uint64_t>(hashes.length())) - 1;
  const ir::Chunk table = memory.allocate(ScalarKind::u64, 2 * static_cast<std::int64_t>(last + 1));
  auto* slots = writable<std::uint64_t>(table.column);
  const auto* given = reinterpret_cast<const std::uint64_t*>(hashes.chunks()[0].column.data);
  in_parallel(executor, table.length,
              [&](std::int64_t first, std::int64_t end) { std::fill(slots + first, slots + end, 0); });
  in_parallel(executor, hashes.length(), [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t entry = first; entry < end; ++entry) {
      __builtin_prefetch(slots + 2 * (given[std::min(entry + kLookAhead, end - 1)] & last), 1);
      std::uint64_t slot = given[entry] & last;
      for (std::uint64_t none = 0; !std::atomic_ref(slots[2 * slot + 1])
                                        .compare_exchange_strong(none, entry + 1, std::memory_order_relaxed);
           none = 0) {
        slot = (slot + 1) & last;
      }
      slots[2 * slot] = given[entry];
    }
  });
  return ir::Vector(table);
}

}  // namespace spotweld::runtime::cpu
