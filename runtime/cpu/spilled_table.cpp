// The hashes are partitioned by their first slots, so that each partition of the table is built in memory and
// written once. The few that probe past the end of their partition are placed last, one by one.

#include "runtime/cpu/spilled_table.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <span>
#include <vector>

#include "ir/ops/sequence/sequences.h"

namespace spotweld::runtime::cpu {
namespace {

using namespace ir;

struct Slot {
  std::uint64_t hash;
  std::uint64_t occupant;  ///< One more than the entry's number, or 0 for none.
};

constexpr std::int64_t kCachedBytes = 1 << 20;

Lambda slots_by_partition() {
  const Expr hashes = variable("hashes", Type::vector(ScalarKind::u64));
  const Expr bits = variable("bits", ScalarKind::i64);
  const Expr count = variable("count", ScalarKind::i64);
  const auto keyed = [&](const Expr& i, const Expr& x) {
    return tuple(
        {(cast(ScalarKind::i64, x) >> bits) & (count - 1), tuple({x, cast(ScalarKind::u64, i + 1)})});
  };
  return {{hashes, bits, count}, ops::partition(hashes, keyed, count)};
}

class TableFiller {
 public:
  TableFiller(Backend& backend, const Chunk& table, bool may_repeat)
      : backend_(backend),
        memory_(backend.host().memory),
        table_(table),
        may_repeat_(may_repeat),
        slot_count_(table.length / 2),
        partition_slots_(std::min<std::int64_t>(
            slot_count_, std::bit_floor(std::min(memory_.task_budget(), kCachedBytes) / sizeof(Slot)))),
        overflows_(slot_count_ / partition_slots_) {}

  bool fill(const Vector& hashes) {
    const std::int64_t bits = std::countr_zero<std::uint64_t>(partition_slots_);
    const std::array<Value, 3> arguments = {hashes, Scalar::of(bits),
                                            Scalar::of<std::int64_t>(std::ssize(overflows_))};
    const Chunk partitions = backend_.run_helper(slots_by_partition(), arguments).vector().chunks()[0];
    tasks_on(backend_.host().executor, memory_.tasks_that_fit(2 * partition_slots_ * kSlotBytes))(
        overflows_.size(),
        [&](std::size_t number) { fill_partition(partitions, static_cast<std::int64_t>(number)); });
    for (std::int64_t number = 0; number < std::ssize(overflows_); ++number) {
      for (const Slot& slot : overflows_[number]) place_from((number + 1) * partition_slots_, slot);
    }
    return !has_repeat_;
  }

 private:
  static constexpr std::int64_t kSlotBytes = sizeof(Slot);

  bool is_free(const Slot& slot, std::uint64_t hash) {
    if (may_repeat_ && slot.occupant != 0 && slot.hash == hash) has_repeat_ = true;
    return slot.occupant == 0;
  }

  void fill_partition(const Chunk& partitions, std::int64_t number) {
    if (has_repeat_) return;
    const Chunk own = memory_.allocate(ScalarKind::u64, 2 * partition_slots_);
    const std::span slots(writable<Slot>(own.column), partition_slots_);
    std::ranges::fill(slots, Slot());
    const std::vector<Chunk>& columns = partitions.children[0].children;
    const auto* hashes = writable<const std::uint64_t>(columns[0].column);
    const auto* occupants = writable<const std::uint64_t>(columns[1].column);
    for (std::int64_t i = partitions.offset(number), end = partitions.offset(number + 1);
         i < end && !has_repeat_; ++i) {
      const Slot entered{hashes[i], occupants[i]};
      // The search goes on through the overflow, where it can find no free slot but may find a repeat.
      std::vector<Slot>& overflow = overflows_[number];
      const auto takes = [&](const Slot& slot) { return is_free(slot, entered.hash); };
      const auto home = static_cast<std::ptrdiff_t>(entered.hash & (slots.size() - 1));
      if (const auto free = std::find_if(slots.begin() + home, slots.end(), takes); free != slots.end()) {
        *free = entered;
      } else if (std::ranges::none_of(overflow, takes)) {
        overflow.push_back(entered);
      }
    }
    copy_elements(own, 0, table_, number * own.length, own.length);
    evict(partitions, number, number + 1);
  }

  void place_from(std::int64_t position, Slot entered) {
    const auto* slots = writable<const Slot>(table_.column);
    for (position %= slot_count_; !is_free(slots[position], entered.hash);)
      position = (position + 1) % slot_count_;
    const Column words{ScalarKind::u64, reinterpret_cast<const std::byte*>(&entered), sizeof(std::uint64_t)};
    copy_elements(Chunk::of(words, 2), 0, table_, 2 * position, 2);
  }

  Backend& backend_;
  const Memory& memory_;
  const Chunk& table_;
  bool may_repeat_;
  std::int64_t slot_count_;
  std::int64_t partition_slots_;
  std::vector<std::vector<Slot>> overflows_;  ///< Of each partition.
  std::atomic<bool> has_repeat_ = false;
};

}  // namespace

bool fill_spilled_table(Backend& backend, const Vector& hashes, const Chunk& table, bool may_repeat) {
  return TableFiller(backend, table, may_repeat).fill(hashes);
}

}  // namespace spotweld::runtime::cpu
