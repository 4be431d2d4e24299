// Blocks count their keys, and then place each value at its key's cursor. If that would write to more places
// than a cache holds, they do the same for buckets of neighbouring keys, and then each bucket is sorted.

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <tuple>
#include <utility>

#include "runtime/cpu/collectors.h"

namespace spotweld::runtime::cpu {
namespace {

using namespace ir;

class PartitionCollector : public Collector {
 public:
  PartitionCollector(Type value, std::int64_t groups, const Resources& resources)
      : value_(std::move(value)), groups_(groups), resources_(resources) {
    if (groups < 0) raise(failures::group_count(), std::array{Scalar::of(groups)}, std::nullopt);
  }

  Sweep choose_sweep(std::int64_t work, bool /*has_inner_loop*/) override {
    const std::int64_t cached_groups = resources_.executor.grain(kCachedGroups);
    if (groups_ <= cached_groups || work / kRowsPerCachedGroup < cached_groups) return Sweep::build;
    const std::int64_t wanted =
        std::clamp(work / resources_.executor.grain(kBucketEntries), kFewestBuckets, kMostBuckets);
    shift_ =
        std::clamp<std::int64_t>(std::bit_width(static_cast<std::uint64_t>((groups_ - 1) / wanted)), 1, 16);
    if (!is_scattered(cached_groups) || !has_room_for_pairs(work)) shift_ = 0;
    return shift_ == 0 ? Sweep::build : Sweep::stage;
  }

  // Each block has a cursor for every bucket. No float is combined, so here the threads may set the blocks.
  [[nodiscard]] std::int64_t most_blocks(std::int64_t work) const override {
    const int threads = resources_.executor.threads();
    return std::min<std::int64_t>(work / 2 / std::max<std::int64_t>(buckets(), 1),
                                  threads == 1 ? 1 : 2 * threads);
  }

  [[nodiscard]] std::int64_t key_limit() const override { return groups_; }

  void begin(std::span<const std::int64_t> starts) override {
    blocks_ = std::ssize(starts) - 1;
    cursors_ = resources_.memory.allocate(ScalarKind::i64, element_count(buckets(), blocks_));
  }

  [[nodiscard]] Value argument(Sweep sweep, std::size_t block) const override {
    const Vector own(cursors_.slice(static_cast<std::int64_t>(block) * buckets(), buckets()));
    if (sweep == Sweep::build) return Value::Fields{own, Vector(values_)};
    Value::Fields given = {own, Scalar::of(shift_), Scalar::of(groups_)};
    if (sweep == Sweep::stage) given.emplace_back(Vector(pairs_));
    return given;
  }

  // Turns the counts into cursors, by a running total in (bucket, block) order, over ranges of buckets.
  void counted(const Outputs& /*outputs*/) override {
    std::vector<std::int64_t> starts(buckets() / kBucketsPerTask + 2);
    resources_.executor.run(starts.size() - 1, [&](std::size_t task) {
      const auto [first, last] = buckets_of(task);
      for (std::int64_t block = 0; block < blocks_; ++block) {
        starts[task + 1] = std::accumulate(cursors(block) + first, cursors(block) + last, starts[task + 1]);
      }
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    const std::int64_t total = starts.back();
    values_ = resources_.memory.allocate(value_, total);
    if (shift_ > 0)
      pairs_ = {Form::structs, total, {}, {resources_.memory.allocate(ScalarKind::u16, total), values_}};
    std::in_range<std::int32_t>(total) ? place<std::int32_t>(starts) : place<std::int64_t>(starts);
  }

  Value finish(Outputs /*outputs*/) override {
    if (shift_ > 0) offsets_.kind == ScalarKind::i32 ? settle<std::int32_t>() : settle<std::int64_t>();
    return Vector(Chunk{Form::vectors, groups_, offsets_, {values_}});
  }

 private:
  static constexpr std::int64_t kBucketsPerTask = 32768;
  // So many groups can be written to at once within a core's own cache.
  static constexpr std::int64_t kCachedGroups = 1 << 13;
  static constexpr std::int64_t kRowsPerCachedGroup = 64;
  // A bucket is sorted within that cache.
  static constexpr std::int64_t kBucketEntries = 1 << 15;
  static constexpr std::int64_t kFewestBuckets = 64;
  // Each bucket writes to a page for each column, and the TLB must hold them all.
  static constexpr std::int64_t kMostBuckets = 256;

  [[nodiscard]] std::int64_t buckets() const { return shift_ == 0 ? groups_ : ((groups_ - 1) >> shift_) + 1; }

  [[nodiscard]] std::int64_t* cursors(std::int64_t block) const {
    return writable<std::int64_t>(cursors_.column) + block * buckets();
  }

  [[nodiscard]] std::pair<std::int64_t, std::int64_t> buckets_of(std::size_t task) const {
    const std::int64_t first = static_cast<std::int64_t>(task) * kBucketsPerTask;
    return {first, std::min(first + kBucketsPerTask, buckets())};
  }

  // Whether most of a few samples reach many buckets. One thread sorts a bucket, so none may have most keys.
  bool is_scattered(std::int64_t cached_groups) {
    cursors_ = resources_.memory.allocate(ScalarKind::i64, buckets());
    const std::span counts(cursors(0), buckets());
    int votes = 0;
    for (const double share : {0.15, 0.5, 0.85}) {
      if (!resources_.loop->count_sample(share)) return false;
      const std::int64_t reached = std::ssize(counts) - std::ranges::count(counts, 0);
      const bool is_even = 4 * std::ranges::max(counts) < std::reduce(counts.begin(), counts.end());
      votes += static_cast<int>(is_even && (reached << shift_) > cached_groups);
    }
    return votes >= 2;
  }

  // With as much again as the keys take, for sorting the buckets. Scattering straight to the groups needs
  // less.
  [[nodiscard]] bool has_room_for_pairs(std::int64_t count) const {
    try {
      if (resources_.memory.limit() != 0)
        std::ignore = resources_.memory.allocate(Type::structure({ScalarKind::u32, value_}), count);
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  // Sets the offset of each bucket's first group.
  template <class Offset>
  void place(const std::vector<std::int64_t>& starts) {
    offsets_ = resources_.memory.allocate(kind_of<Offset>, groups_ + 1).column;
    auto* offsets = writable<Offset>(offsets_);
    resources_.executor.run(starts.size() - 1, [&](std::size_t task) {
      std::int64_t next = starts[task];
      for (auto [bucket, last] = buckets_of(task); bucket < last; ++bucket) {
        offsets[bucket << shift_] = static_cast<Offset>(next);
        for (std::int64_t block = 0; block < blocks_; ++block) {
          const std::int64_t count = std::exchange(cursors(block)[bucket], next);
          next += count;
        }
      }
    });
    offsets[groups_] = static_cast<Offset>(starts.back());
  }

  // Sets those of the others.
  template <class Offset>
  void settle() {
    tasks_on(resources_.executor)(buckets(), [&](std::size_t bucket) {
      const std::int64_t first = static_cast<std::int64_t>(bucket) << shift_;
      const std::int64_t count = std::min(std::int64_t{1} << shift_, groups_ - first);
      Offset* offsets = writable<Offset>(offsets_) + first;
      const Vector own(pairs_.slice(offsets[0], offsets[count] - offsets[0]));
      const Value within = resources_.loop->settle(Value::Fields{own, Scalar::of(count)});
      const auto* starts = reinterpret_cast<const std::int64_t*>(within.vector().chunks()[0].column.data);
      for (std::int64_t group = 1; group < count; ++group)
        offsets[group] = static_cast<Offset>(offsets[0] + starts[group]);
    });
  }

  Type value_;
  std::int64_t groups_;
  Resources resources_;
  std::int64_t shift_ = 0;  ///< A bucket has 2 to this many groups.
  std::int64_t blocks_ = 0;
  Chunk cursors_;
  Chunk values_;
  Chunk pairs_;  ///< The values, each beside its key within its bucket.
  Column offsets_;
};

}  // namespace

std::unique_ptr<Collector> make_partition_collector(const Type& value, std::int64_t groups,
                                                    const Resources& resources) {
  return std::make_unique<PartitionCollector>(value, groups, resources);
}

}  // namespace spotweld::runtime::cpu
