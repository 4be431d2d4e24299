#include "runtime/cpu/index_tables.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>

#include "ir/ops/sequence/sequences.h"
#include "runtime/cpu/spilled_table.h"

namespace spotweld::runtime::cpu {
namespace {

using namespace ir;

constexpr std::int64_t kGrain = 1 << 13;
constexpr std::int64_t kPrefetchDistance = 48;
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
T* cleared(const Host& host, const Chunk& table) {
  T* cells = writable<T>(table.column);
  in_parallel(host, table.length,
              [&](std::int64_t first, std::int64_t end) { std::fill(cells + first, cells + end, 0); });
  return cells;
}

// One packed chunk.
Column word_of_each(Backend& backend, const Vector& keys, const Type& key, const UnaryFunction& word) {
  const Expr all = variable("keys", Type::vector(key));
  return backend.run_helper({{all}, ops::map(all, word)}, std::array{Value(keys)})
      .vector()
      .chunks()[0]
      .column;
}

Vector direct_table_in_memory(Backend& backend, const Vector& keys, const Type& key, KeyRange range) {
  const Chunk table = backend.host().memory.allocate(ScalarKind::i32, range.size);
  const Column integers =
      word_of_each(backend, keys, key, [](const Expr& x) { return cast(ScalarKind::i64, x); });
  const auto* given = reinterpret_cast<const std::int64_t*>(integers.data);
  auto* cells = cleared<std::int32_t>(backend.host(), table);
  in_parallel(backend.host(), keys.length(), [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t entry = first; entry < end; ++entry) {
      __builtin_prefetch(cells + (given[std::min(entry + kPrefetchDistance, end - 1)] - range.low), 1);
      std::atomic_ref(cells[given[entry] - range.low]).store(static_cast<std::int32_t>(entry + 1), kRelaxed);
    }
  });
  return Vector(table);
}

}  // namespace

// Threads race for slots, which changes how far a probe goes, and never what it finds.
std::optional<Vector> make_hash_table(Backend& backend, const Vector& keys, const Type& key,
                                      bool may_repeat) {
  const Column hashes = word_of_each(backend, keys, key, hash);
  const auto* given = reinterpret_cast<const std::uint64_t*>(hashes.data);
  const std::uint64_t fewest = std::bit_ceil(2 * static_cast<std::uint64_t>(keys.length()));
  const std::uint64_t last = (fewest < kMostSparseSlots ? 2 * fewest : fewest) - 1;
  const Chunk table =
      spillable_columns(backend.host().memory, ScalarKind::u64, 2 * static_cast<std::int64_t>(last + 1));
  if (is_spilled(table)) {
    const bool is_filled =
        fill_spilled_table(backend, Vector(Chunk::of(hashes, keys.length())), table, may_repeat);
    return is_filled ? std::optional(Vector(table)) : std::nullopt;
  }
  auto* slots = cleared<std::uint64_t>(backend.host(), table);
  std::atomic<bool> has_repeat = false;
  in_parallel(backend.host(), keys.length(), [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t entry = first; entry < end && !has_repeat.load(kRelaxed); ++entry) {
      __builtin_prefetch(slots + 2 * (given[std::min(entry + kPrefetchDistance, end - 1)] & last), 1);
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
  // Generated code is slower, but can spill.
  const Vector table = backend.host().memory.is_short_of(range.size * size_of(ScalarKind::i32))
                           ? backend.Backend::direct_table(keys, key, range)
                           : direct_table_in_memory(backend, keys, key, range);
  const Expr all = variable("table", Type::vector(ScalarKind::i32));
  const Expr taken = ops::count_if(all, [](const Expr& cell) { return cell != 0; });
  const bool has_all =
      backend.run_helper({{all}, taken}, std::array{Value(table)}).integer() == keys.length();
  return has_all ? std::optional(table) : std::nullopt;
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
    if (error.code() != ErrorCode::out_of_memory) throw;
    return std::nullopt;
  }
}

}  // namespace spotweld::runtime::cpu
