#include "runtime/cpu/task.h"

#include <bit>
#include <cstring>

#include "ir/data/key_hash.h"
#include "ir/interpreter/foreign.h"
#include "runtime/sorting/number_sort.h"

namespace spotweld::runtime::cpu {
namespace {

constexpr std::int64_t kShortestPolledSort = 256;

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

// Generated code cannot unwind, so an exception waits here until the kernel has returned.
template <Task::Service kService>
Task::Word Task::serve(TaskHeader* header, Word arena, Word old, Word first, Word second,
                       Word third) noexcept {
  auto& task = *static_cast<Task*>(header);
  try {
    const auto number = [](Word word) { return static_cast<std::int64_t>(word); };
    return std::bit_cast<Word>(kService(task.arena(arena), std::bit_cast<std::byte*>(old), number(first),
                                        number(second), number(third)));
  } catch (...) {
    task.failure_ = std::current_exception();
    return 0;
  }
}

Task::Word Task::sort(TaskHeader* header, Word arena, Word address, Word count, Word stride,
                      Word order) noexcept {
  auto& task = *static_cast<Task*>(header);
  try {
    const Numbers numbers{std::bit_cast<const std::byte*>(address), static_cast<std::int64_t>(count),
                          static_cast<std::int64_t>(stride)};
    const auto wanted = std::bit_cast<compiler::NumberOrder>(static_cast<std::uint32_t>(order));
    std::byte* sorted = task.arena(arena).allocate(numbers.count, size_of(wanted.output()));
    sort_numbers(numbers, wanted, sorted, SortTeam(task.memory_, task.watch_));
    // The kernel cannot tell how much work this was.
    if (numbers.count >= kShortestPolledSort) ir::poll(task.watch_);
    return std::bit_cast<Word>(sorted);
  } catch (...) {
    task.failure_ = std::current_exception();
    return 0;
  }
}

Task::Word Task::poll(TaskHeader* header) noexcept {
  auto& task = *static_cast<Task*>(header);
  try {
    ir::poll(task.watch_);
    if (task.on_poll_) task.on_poll_();
    return 1;
  } catch (...) {
    task.failure_ = std::current_exception();
    return 0;
  }
}

Task::Task(const Memory& memory, ir::Watch* watch, Arena::Freeing freeing)
    : TaskHeader{.services = {serve<reallocate>, serve<release>, serve<grow_table>, serve<call_function>,
                              sort},
                 .goes_on = poll},
      memory_(memory),
      watch_(watch),
      freeing_(freeing),
      own_output_(memory) {}

Arena& Task::arena(Word depth) {
  while (inner_.size() < depth) inner_.emplace_back(memory_, freeing_);
  return depth == 0 ? *output_ : inner_[depth - 1];
}

// A kernel that failed has left its arenas as they were.
void Task::begin_again(Arena& output, ir::Watch* watch) {
  output_ = &output;
  watch_ = watch;
  failure_ = nullptr;
  for (Arena& arena : inner_) arena.release();
}

std::int64_t Task::inner_bytes() const {
  std::int64_t bytes = 0;
  for (const Arena& arena : inner_) bytes += arena.bytes();
  return bytes;
}

void Task::rethrow() const {
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace spotweld::runtime::cpu
