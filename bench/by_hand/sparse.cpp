#include <algorithm>
#include <bit>
#include <cstdlib>
#include <memory>
#include <utility>

#include <sys/mman.h>

#include "bench/by_hand/plain.h"

namespace {

constexpr std::int64_t kAhead = 32;

/// Zeros in huge pages.
template <class T>
auto table_of(std::size_t count) {
  constexpr std::size_t kHugePage = 2 << 20;
  const std::size_t bytes = (count * sizeof(T) / kHugePage + 1) * kHugePage;
  void* memory = std::aligned_alloc(kHugePage, bytes);
  madvise(memory, bytes, MADV_HUGEPAGE);
  std::fill_n(static_cast<T*>(memory), count, T());
  return std::shared_ptr<T[]>(static_cast<T*>(memory), std::free);
}

class DirectIndex {
 public:
  DirectIndex(const std::int64_t* keys, std::int64_t count)
      : low_(*std::min_element(keys, keys + count)),
        size_(*std::max_element(keys, keys + count) - low_ + 1),
        table_(table_of<std::int32_t>(size_ + 1)) {
    for (std::int64_t i = 0; i < count; ++i) table_[keys[i] - low_] = static_cast<std::int32_t>(i + 1);
  }

  [[nodiscard]] const std::int32_t* home(std::int64_t id) const {
    return table_.get() + std::min<std::uint64_t>(id - low_, size_);
  }
  [[nodiscard]] std::int32_t find(std::int64_t id) const { return *home(id) - 1; }

 private:
  std::int64_t low_;
  std::uint64_t size_;
  std::shared_ptr<std::int32_t[]> table_;
};

class HashIndex {
 public:
  struct Slot {
    std::int64_t key = 0;
    std::int64_t occupant = 0;
  };

  HashIndex(const std::int64_t* keys, std::int64_t count)
      : last_(std::bit_ceil<std::uint64_t>(2 * count) - 1), table_(table_of<Slot>(last_ + 1)) {
    for (std::int64_t i = 0; i < count; ++i) {
      __builtin_prefetch(home(keys[std::min(i + kAhead, count - 1)]));
      *seek(keys[i]) = {keys[i], i + 1};
    }
  }

  [[nodiscard]] Slot* home(std::int64_t id) const {
    return table_.get() + (static_cast<std::uint64_t>(id) * 0x9E3779B97F4A7C15 >> std::countl_zero(last_));
  }
  [[nodiscard]] std::int64_t find(std::int64_t id) const { return seek(id)->occupant - 1; }

 private:
  [[nodiscard]] Slot* seek(std::int64_t id) const {
    std::uint64_t slot = home(id) - table_.get();
    while (table_[slot].key != id && table_[slot].occupant != 0) slot = (slot + 1) & last_;
    return table_.get() + slot;
  }

  std::uint64_t last_;
  std::shared_ptr<Slot[]> table_;
};

template <class Index>
void find_all(const Index& index, const std::int64_t* ids, std::int64_t count, std::int64_t* positions) {
  on_each_core(count, [=](int, std::int64_t first, std::int64_t end) {
    const Index own = index;  // NOLINT(performance-unnecessary-copy-initialization)
    for (std::int64_t i = first; i < end; ++i) {
      __builtin_prefetch(own.home(ids[std::min(i + kAhead, end - 1)]));
      positions[i] = own.find(ids[i]);
    }
  });
}

}  // namespace

PLAIN_API void plain_reindex(const std::int64_t* keys, std::int64_t key_count, const std::int64_t* ids,
                             std::int64_t count, std::int64_t* positions) {
  const auto [low, high] = std::minmax_element(keys, keys + key_count);
  *high - *low < 8 * key_count ? find_all(DirectIndex(keys, key_count), ids, count, positions)
                               : find_all(HashIndex(keys, key_count), ids, count, positions);
}

/// The ids are dense, and every entry's are among them.
PLAIN_API void plain_accumulate(const std::int64_t* row_ids, std::int64_t row_count,
                                const std::int64_t* column_ids, std::int64_t column_count,
                                const std::int64_t* const* rows, const std::int64_t* const* columns,
                                const float* const* values, const std::int64_t* lengths,
                                std::int64_t chunk_count, std::int32_t* indptr, std::int32_t* indices,
                                float* data) {
  const DirectIndex row_index(row_ids, row_count);
  const DirectIndex column_index(column_ids, column_count);
  std::vector<std::shared_ptr<std::int32_t[]>> cursors(core_count());
  on_each_core(chunk_count, [&](int core, std::int64_t first, std::int64_t end) {
    std::int32_t* counts = (cursors[core] = table_of<std::int32_t>(row_count)).get();
    for (std::int64_t chunk = first; chunk < end; ++chunk) {
      for (std::int64_t i = 0; i < lengths[chunk]; ++i) ++counts[row_index.find(rows[chunk][i])];
    }
  });
  std::int32_t total = 0;
  for (std::int64_t row = 0; row < row_count; ++row) {
    indptr[row] = total;
    for (const auto& own : cursors) {
      const std::int32_t count = std::exchange(own[row], total);
      total += count;
    }
  }
  indptr[row_count] = total;
  on_each_core(chunk_count, [&](int core, std::int64_t first, std::int64_t end) {
    std::int32_t* next = cursors[core].get();
    for (std::int64_t chunk = first; chunk < end; ++chunk) {
      for (std::int64_t i = 0; i < lengths[chunk]; ++i) {
        const std::int32_t place = next[row_index.find(rows[chunk][i])]++;
        indices[place] = column_index.find(columns[chunk][i]);
        data[place] = values[chunk][i];
      }
    }
  });
}
