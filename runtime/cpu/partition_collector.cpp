// Blocks count their keys, and then place each value at its key's cursor. If that would write to more places
// than a cache holds, they do the same for buckets of neighbouring keys, and then each bucket is sorted.
//
// If the values go to disk, a block places its own in a buffer, and writes each bucket's share of that.

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "runtime/cpu/collectors.h"
#include "runtime/cpu/settling.h"

namespace spotweld::runtime::cpu {
namespace {

using namespace ir;

class PartitionCollector : public Collector {
 public:
  PartitionCollector(Type value, std::int64_t groups, const Resources& resources, Spilling spilling)
      : value_(std::move(value)), groups_(groups), resources_(resources), spilling_(spilling) {
    if (groups < 0) raise(failures::group_count(), std::array{Scalar::of(groups)}, std::nullopt);
  }

  void choose_sweep(std::int64_t work, bool /*has_inner_loop*/) override {
    if (may_spill(work)) return plan_for_disk(work);
    const std::int64_t cached_groups = resources_.executor.grain(kCachedGroups);
    if (groups_ <= cached_groups || work / kRowsPerCachedGroup < cached_groups) return;
    const bool has_idle_threads =
        resources_.executor.threads() >= kCostOfBuckets * std::max<std::int64_t>(work / 2 / groups_, 1);
    shift_ =
        shift_for(std::clamp(work / resources_.executor.grain(kBucketEntries), kFewestBuckets, kMostBuckets));
    // There must be as much again as the keys take, for sorting the buckets.
    const bool has_room = work <= resources_.memory.available() / (flat_size(value_) + 4);
    if (!has_room || (!has_idle_threads && !is_scattered(cached_groups))) shift_ = 0;
  }

  [[nodiscard]] Sweep sweep() const override { return shift_ == 0 ? Sweep::build : Sweep::stage; }

  // Each block has a cursor for every bucket. No float is combined, so here the threads may set the tasks.
  [[nodiscard]] std::int64_t most_tasks(std::int64_t work) const override {
    const int threads = resources_.executor.threads();
    const std::int64_t cursors = std::min(work / 2, resources_.memory.available() / 4 / kCursorBytes);
    const std::int64_t affordable = cursors / std::max<std::int64_t>(buckets(), 1);
    // Equal tasks take whole rounds of the threads.
    return threads > 1 && affordable / 2 >= threads ? 2 * threads
                                                    : std::min<std::int64_t>(affordable, threads);
  }

  [[nodiscard]] std::int64_t fewest_blocks() const override {
    return planned_for_ * flat_size(pair()) / resources_.memory.task_budget() + 1;
  }

  [[nodiscard]] std::int64_t buffer_bytes() const override {
    return is_spilled_ ? placed_.length * flat_size(placed_type()) : 0;
  }

  [[nodiscard]] bool can_rerun_blocks() const override { return is_spilled_; }
  [[nodiscard]] std::int64_t key_limit() const override { return groups_; }

  void begin(const Schedule& schedule) override {
    schedule_ = &schedule;
    blocks_ = std::ssize(schedule.blocks) - 1;
    cursors_ = {};
    cursors_ = resources_.memory.allocate(ScalarKind::i64, element_count(buckets(), blocks_));
  }

  [[nodiscard]] Value argument(Sweep sweep, const Block& block) const override {
    const auto number = static_cast<std::int64_t>(block.number);
    Chunk own = cursors_.slice(number * buckets(), buckets());
    if (sweep == Sweep::count) {
      std::fill_n(cursors(number), buckets(), 0);
      return Value::Fields{Vector(own), Scalar::of(shift_), Scalar::of(groups_)};
    }
    Chunk places = placed_;
    if (is_spilled_) {
      own = resources_.memory.allocate(ScalarKind::i64, buckets());
      std::int64_t next = 0;
      for (std::int64_t bucket = 0; bucket < buckets(); ++bucket)
        writable<std::int64_t>(own.column)[bucket] = std::exchange(next, next + share(number, bucket));
      places = resources_.memory.allocate(placed_type(), next);
    }
    if (sweep == Sweep::build) return Value::Fields{Vector(own), Vector(places)};
    return Value::Fields{Vector(own), Scalar::of(shift_), Scalar::of(groups_), Vector(places)};
  }

  // Turns the counts into cursors, by a running total in (bucket, block) order, over ranges of buckets.
  bool counted(const std::vector<Value>& /*outputs*/) override {
    std::vector<std::int64_t> starts(buckets() / buckets_per_task() + 2);
    resources_.executor.run(starts.size() - 1, [&](std::size_t task) {
      const auto [first, last] = buckets_of(task);
      for (std::int64_t block = 0; block < blocks_; ++block)
        starts[task + 1] = std::accumulate(cursors(block) + first, cursors(block) + last, starts[task + 1]);
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    const std::int64_t total = starts.back();
    if (total > 2 * planned_for_ && may_spill(total)) {
      plan_for_disk(total);
      return false;
    }
    placed_ = spillable_columns(resources_.memory, placed_type(), total,
                                planned_for_ > 0 ? spilling_ : Spilling::never);
    is_spilled_ = is_spilled(placed_);
    if (!is_spilled_ && resources_.executor.threads() >= kManyThreads) touch_pages(placed_);
    shift_ == 0 && std::in_range<std::int32_t>(total) ? place<std::int32_t>(starts)
                                                      : place<std::int64_t>(starts);
    return true;
  }

  void consume(Rows rows, Value output) override {
    if (!is_spilled_) return;
    const auto block = static_cast<std::int64_t>(schedule_->block_at(rows.first));
    const Chunk& own = output.fields().back().vector().chunks()[0];
    for (std::int64_t bucket = 0, first = 0; bucket < buckets(); first += share(block, bucket++))
      copy_elements(own, first, placed_, cursors(block)[bucket], share(block, bucket));
  }

  Value finish() override {
    cursors_ = {};
    if (shift_ == 0) return Vector(Chunk{Form::vectors, groups_, bucket_starts_, {placed_}});
    const std::span starts(writable<const std::int64_t>(bucket_starts_), buckets() + 1);
    return Vector(settled({pair(), placed_, starts, shift_, groups_}, resources_, spilling_));
  }

 private:
  static constexpr std::int64_t kCursorsPerTask = 1 << 17;
  static constexpr std::int64_t kCursorBytes = sizeof(std::int64_t);
  // So many groups can be written to at once within a core's own cache.
  static constexpr std::int64_t kCachedGroups = 1 << 13;
  static constexpr std::int64_t kRowsPerCachedGroup = 64;
  static constexpr std::int64_t kSampledWork = 2048;
  // A bucket is sorted within that cache.
  static constexpr std::int64_t kBucketEntries = 1 << 15;
  static constexpr std::int64_t kFewestBuckets = 64;
  // Each bucket writes to a page for each column, and the TLB must hold them all.
  static constexpr std::int64_t kMostBuckets = 256;
  // Going by buckets is up to about four times the work of placing sorted values directly.
  static constexpr std::int64_t kCostOfBuckets = 4;
  static constexpr int kManyThreads = 8;
  static constexpr std::int64_t kHugePage = 1 << 21;
  static constexpr std::int64_t kPage = 4096;
  // A shorter write costs more than a second round does.
  static constexpr std::int64_t kShortestWrite = 8192;

  [[nodiscard]] Type pair() const { return Type::structure({ScalarKind::u16, value_}); }
  [[nodiscard]] Type placed_type() const { return shift_ == 0 ? value_ : pair(); }
  [[nodiscard]] std::int64_t buckets() const { return shift_ == 0 ? groups_ : ((groups_ - 1) >> shift_) + 1; }

  // A key within its bucket is a u16.
  [[nodiscard]] std::int64_t shift_for(std::int64_t buckets) const {
    return std::clamp<std::int64_t>(std::bit_width(static_cast<std::uint64_t>((groups_ - 1) / buckets)), 1,
                                    16);
  }

  [[nodiscard]] std::int64_t* cursors(std::int64_t block) const {
    return writable<std::int64_t>(cursors_.column) + block * buckets();
  }

  // How many values a block has for a bucket, while no kernel has moved the cursors.
  [[nodiscard]] std::int64_t share(std::int64_t block, std::int64_t bucket) const {
    const std::int64_t end =
        block + 1 < blocks_ ? cursors(block + 1)[bucket] : bucket_starts_.at(bucket + 1).as<std::int64_t>();
    return end - cursors(block)[bucket];
  }

  [[nodiscard]] std::int64_t buckets_per_task() const { return kCursorsPerTask / blocks_ + 1; }

  [[nodiscard]] std::pair<std::int64_t, std::int64_t> buckets_of(std::size_t task) const {
    const std::int64_t first = static_cast<std::int64_t>(task) * buckets_per_task();
    return {first, std::min(first + buckets_per_task(), buckets())};
  }

  [[nodiscard]] bool may_spill(std::int64_t values) const {
    return spilling_ == Spilling::if_short &&
           resources_.memory.is_short_of(element_count(values, flat_size(pair())) +
                                         element_count(groups_, 2 * kCursorBytes));
  }

  // Blocks and buckets each get about a task's budget. The cursors, one for each of both, get a few.
  void plan_for_disk(std::int64_t values) {
    planned_for_ = std::max<std::int64_t>(values, 1);
    const std::int64_t budget = resources_.memory.task_budget();
    const std::int64_t affordable = 4 * budget / kCursorBytes / fewest_blocks();
    const std::int64_t wanted =
        std::max(std::min(2 * fewest_blocks(), affordable), groups_ * kCursorBytes / budget + 1);
    shift_ =
        groups_ <= std::max(wanted, std::min(budget / kShortestWrite, affordable)) ? 0 : shift_for(wanted);
  }

  // Whether most of a few samples reach many buckets. One thread sorts a bucket, so none may have most keys.
  bool is_scattered(std::int64_t cached_groups) {
    cursors_ = resources_.memory.allocate(ScalarKind::i64, buckets());
    const std::span counts(cursors(0), buckets());
    int votes = 0;
    for (const double share : {0.15, 0.5, 0.85}) {
      if (!resources_.loop->sample(Sweep::count, share, kSampledWork)) return false;
      const std::int64_t reached = std::ssize(counts) - std::ranges::count(counts, 0);
      const bool is_even = 4 * std::ranges::max(counts) < std::reduce(counts.begin(), counts.end());
      votes += static_cast<int>(is_even && (reached << shift_) > cached_groups);
    }
    return votes >= 2;
  }

  // Every task writes to every page, so they would all wait for the system to clear the same ones.
  void touch_pages(const Chunk& columns) const {
    for (const Chunk& field : columns.children) touch_pages(field);
    if (columns.form != Form::scalars) return;
    const std::int64_t bytes = columns.length * columns.column.stride;
    resources_.executor.run(bytes / kHugePage, [&](std::size_t page) {
      std::byte* start = writable<std::byte>(columns.column) + page * kHugePage;
      for (std::int64_t offset = 0; offset < kHugePage; offset += kPage) start[offset] = {};
    });
  }

  template <class Offset>
  void place(const std::vector<std::int64_t>& starts) {
    bucket_starts_ = resources_.memory.allocate(kind_of<Offset>, buckets() + 1).column;
    auto* offsets = writable<Offset>(bucket_starts_);
    resources_.executor.run(starts.size() - 1, [&](std::size_t task) {
      std::int64_t next = starts[task];
      for (auto [bucket, last] = buckets_of(task); bucket < last; ++bucket) {
        offsets[bucket] = static_cast<Offset>(next);
        for (std::int64_t block = 0; block < blocks_; ++block) {
          const std::int64_t count = std::exchange(cursors(block)[bucket], next);
          next += count;
        }
      }
    });
    offsets[buckets()] = static_cast<Offset>(starts.back());
  }

  Type value_;
  std::int64_t groups_;
  Resources resources_;
  Spilling spilling_;
  std::int64_t shift_ = 0;  ///< A bucket has 2 to this many groups.
  std::int64_t planned_for_ =
      0;  ///< Unless 0, blocks and buckets are small enough for so many values to spill.
  const Schedule* schedule_ = nullptr;
  std::int64_t blocks_ = 0;
  Chunk cursors_;
  Chunk placed_;  ///< The values, or with buckets of several groups, the pairs.
  bool is_spilled_ = false;
  Column bucket_starts_;
};

}  // namespace

std::unique_ptr<Collector> make_partition_collector(const Type& value, std::int64_t groups,
                                                    const Resources& resources, Spilling spilling) {
  return std::make_unique<PartitionCollector>(value, groups, resources, spilling);
}

}  // namespace spotweld::runtime::cpu
