#include "runtime/cpu/index_tables.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>

#include "ir/ops/sequence/sequences.h"

namespace spotweld::runtime::cpu {
namespace {

using namespace ir;

constexpr std::int64_t kGrain = 1 << 17;
constexpr std::int64_t kLookAhead = 48;
// Lanes wait for the longest of their searches, so up to this many slots a table is a quarter full at most.
constexpr std::uint64_t kMostSparseSlots = 1 << 22;
constexpr auto kRelaxed = std::memory_order_relaxed;

void in_parallel(const Host& host, std::int64_t count,
                 const std::function<void(std::int64_t, std::int64_t)>& run) {
  const std::int64_t grain = host.executor.grain(kGrain);
  host.executor.run((count + grain - 1) / grain, [&](std::size_t task) {
    const std::int64_t first = static_cast<std::int64_t>(task) * grain;
    run(first, std::min(first + grain, count));
  });
}

template <class T>
Chunk zeros(const Host& host, std::int64_t count) {
  Chunk table = host.memory.allocate(kind_of<T>, count);
  T* cells = writable<T>(table.column);
  in_parallel(host, count,
              [&](std::int64_t first, std::int64_t end) { std::fill(cells + first, cells + end, 0); });
  return table;
}

// One packed chunk.
Column word_of_each(Backend& backend, const Vector& keys, const Type& key, const UnaryFunction& word) {
  const Expr all = variable("keys", Type::vector(key));
  return backend.run_helper({{all}, ops::map(all, word)}, std::array{Value(keys)})
      .vector()
      .chunks()[0]
      .column;
}

}  // namespace

// Threads race for slots, which changes how far a probe goes, and never what it finds.
std::optional<Vector> make_hash_table(Backend& backend, const Vector& keys, const Type& key,
                                      bool may_repeat) {
  const Column hashes = word_of_each(backend, keys, key, hash);
  const auto* given = reinterpret_cast<const std::uint64_t*>(hashes.data);
  const std::uint64_t fewest = std::bit_ceil(2 * static_cast<std::uint64_t>(keys.length()));
  const std::uint64_t last = (fewest < kMostSparseSlots ? 2 * fewest : fewest) - 1;
  const Chunk table = zeros<std::uint64_t>(backend.host(), 2 * static_cast<std::int64_t>(last + 1));
  auto* slots = writable<std::uint64_t>(table.column);
  std::atomic<bool> has_repeat = false;
  in_parallel(backend.host(), keys.length(), [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t entry = first; entry < end && !has_repeat.load(kRelaxed); ++entry) {
      __builtin_prefetch(slots + 2 * (given[std::min(entry + kLookAhead, end - 1)] & last), 1);
      for (std::uint64_t slot = given[entry] & last;; slot = (slot + 1) & last) {
        const std::atomic_ref held(slots[2 * slot]);
        const std::atomic_ref occupant(slots[2 * slot + 1]);
        std::uint64_t other = occupant.load(kRelaxed);
        if (other == 0 && occupant.compare_exchange_strong(other, entry + 1, kRelaxed)) {
          held.store(given[entry], kRelaxed);
          break;
        }
        // The other thread may not have stored its hash yet.
        const std::uint64_t seen = held.load(kRelaxed);
        if (may_repeat && (seen != 0 ? seen : given[other - 1]) == given[entry]) has_repeat = true;
      }
    }
  });
  return has_repeat ? std::nullopt : std::optional(Vector(table));
}

std::optional<Vector> make_direct_table(Backend& backend, const Vector& keys, const Type& key,
                                        KeyRange range) {
  const Column integers =
      word_of_each(backend, keys, key, [](const Expr& x) { return cast(ScalarKind::i64, x); });
  const auto* given = reinterpret_cast<const std::int64_t*>(integers.data);
  const Chunk table = zeros<std::int32_t>(backend.host(), range.size);
  auto* cells = writable<std::int32_t>(table.column);
  in_parallel(backend.host(), keys.length(), [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t entry = first; entry < end; ++entry) {
      __builtin_prefetch(cells + (given[std::min(entry + kLookAhead, end - 1)] - range.low), 1);
      std::atomic_ref(cells[given[entry] - range.low]).store(static_cast<std::int32_t>(entry + 1), kRelaxed);
    }
  });
  const Expr all = variable("table", Type::vector(ScalarKind::i32));
  const Expr taken = ops::count_if(all, [](const Expr& cell) { return cell != 0; });
  const bool has_all =
      backend.run_helper({{all}, taken}, std::array{Value(Vector(table))}).integer() == keys.length();
  return has_all ? std::optional(Vector(table)) : std::nullopt;
}

std::optional<Value> index_if_distinct(Backend& backend, const Vector& entries, const Type& key) {
  const Vector keys = field_of(entries, 0);
  const std::optional<KeyRange> range = narrow_range(backend, keys, key);
  try {
    const std::optional<Vector> table =
        range ? make_direct_table(backend, keys, key, *range) : make_hash_table(backend, keys, key, true);
    return table ? std::optional(dictionary_of(entries, *table, range)) : std::nullopt;
  } catch (const Error& error) {
    // If they do repeat, a smaller table will do.
    if (error.code() != ErrorCode::out_of_memory || backend.host().memory.limit() == 0) throw;
    return std::nullopt;
  }
}

}  // namespace spotweld::runtime::cpu
