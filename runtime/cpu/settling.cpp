#include "runtime/cpu/settling.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace spotweld::runtime::cpu {
namespace {

using namespace ir;

class Settler {
 public:
  Settler(const StagedBuckets& buckets, const Resources& resources, Spilling spilling)
      : buckets_(buckets),
        resources_(resources),
        is_spilled_(is_spilled(buckets.pairs)),
        longest_slice_(2 * resources.memory.task_budget() / flat_size(buckets.pair) + 1),
        offsets_(spillable_columns(
            resources.memory,
            std::in_range<std::int32_t>(buckets.pairs.length) ? ScalarKind::i32 : ScalarKind::i64,
            buckets.groups + 1, spilling)),
        values_(buckets.pairs.children[1]) {}

  Chunk run() && {
    const std::span starts = buckets_.starts;
    std::int64_t longest = 0;
    for (std::size_t i = 1; i < starts.size(); ++i) longest = std::max(longest, starts[i] - starts[i - 1]);
    // A bucket that is sorted in slices would overwrite its later ones.
    if (is_spilled_ && longest > longest_slice_)
      values_ = spillable_columns(resources_.memory, buckets_.pair.fields()[1], values_.length);
    const std::int64_t held = is_spilled_ ? 2 * std::min(longest, longest_slice_) : longest;
    tasks_on(resources_.executor, resources_.memory.tasks_that_fit(held * flat_size(buckets_.pair)))(
        starts.size() - 1, [this](std::size_t bucket) { settle(bucket); });
    const std::int64_t total = values_.length;
    write_offsets(buckets_.groups, 0, {&total, 1});
    return {Form::vectors, buckets_.groups, offsets_.column, {values_}};
  }

 private:
  using Offsets = std::vector<std::int64_t>;

  void settle(std::size_t bucket) const {
    const std::int64_t first = static_cast<std::int64_t>(bucket) << buckets_.shift;
    const std::int64_t groups = std::min(std::int64_t{1} << buckets_.shift, buckets_.groups - first);
    const Rows pairs{buckets_.starts[bucket], buckets_.starts[bucket + 1]};
    if (is_spilled_ && pairs.size() > longest_slice_)
      return write_offsets(first, pairs.first, settle_in_slices(pairs, groups));
    const Chunk own = is_spilled_ ? read(pairs) : buckets_.pairs.slice(pairs.first, pairs.size());
    write_offsets(first, pairs.first, sort_by_key(own, groups));
    if (is_spilled_) copy_elements(own.children[1], 0, values_, pairs.first, own.length);
  }

  [[nodiscard]] Chunk read(Rows pairs) const {
    Chunk own = resources_.memory.allocate(buckets_.pair, pairs.size());
    copy_elements(buckets_.pairs, pairs.first, own, 0, own.length);
    return own;
  }

  // Moves only the values, and gives where each group's start.
  [[nodiscard]] Offsets sort_by_key(const Chunk& pairs, std::int64_t groups) const {
    const Value within = resources_.loop->settle(Value::Fields{Vector(pairs), Scalar::of(groups)});
    const auto* starts = reinterpret_cast<const std::int64_t*>(within.vector().chunks()[0].column.data);
    return {starts, starts + groups};
  }

  [[nodiscard]] Offsets settle_in_slices(Rows pairs, std::int64_t groups) const {
    const auto for_each_slice = [&](const auto& visit) {
      for (std::int64_t first = pairs.first; first < pairs.end; first += longest_slice_)
        visit(read({first, std::min(first + longest_slice_, pairs.end)}));
    };
    Offsets starts(groups);
    for_each_slice([&](const Chunk& slice) {
      for (const std::uint16_t key :
           std::span(writable<std::uint16_t>(slice.children[0].column), slice.length))
        ++starts[key];
    });
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::int64_t{0});
    Offsets cursors = starts;
    for_each_slice([&](const Chunk& slice) {
      Offsets within = sort_by_key(slice, groups);
      within.push_back(slice.length);
      for (std::int64_t group = 0; group < groups; ++group) {
        const std::int64_t count = within[group + 1] - within[group];
        copy_elements(slice.children[1], within[group], values_, pairs.first + cursors[group], count);
        cursors[group] += count;
      }
    });
    return starts;
  }

  void write_offsets(std::int64_t first_group, std::int64_t base,
                     std::span<const std::int64_t> within) const {
    const Chunk own = resources_.memory.allocate(offsets_.column.kind, std::ssize(within));
    const auto fill = [&]<class Offset>(Offset* to) {
      std::ranges::transform(within, to,
                             [&](std::int64_t start) { return static_cast<Offset>(base + start); });
    };
    own.column.kind == ScalarKind::i32 ? fill(writable<std::int32_t>(own.column))
                                       : fill(writable<std::int64_t>(own.column));
    copy_elements(own, 0, offsets_, first_group, own.length);
  }

  const StagedBuckets& buckets_;
  const Resources& resources_;
  bool is_spilled_;
  std::int64_t longest_slice_;  ///< Of the pairs on disk, how many a task sorts at once.
  Chunk offsets_;
  Chunk values_;
};

}  // namespace

Chunk settled(const StagedBuckets& buckets, const Resources& resources, Spilling spilling) {
  return Settler(buckets, resources, spilling).run();
}

}  // namespace spotweld::runtime::cpu
