#include <algorithm>
#include <array>
#include <numeric>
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

  // Each block has a cursor for every group. No float is combined, so here the threads may set the blocks.
  [[nodiscard]] std::int64_t most_blocks(std::int64_t work) const override {
    const int threads = resources_.executor.threads();
    return std::min<std::int64_t>(work / 2 / std::max<std::int64_t>(groups_, 1),
                                  threads == 1 ? 1 : 2 * threads);
  }

  [[nodiscard]] std::int64_t key_limit() const override { return groups_; }

  void begin(std::span<const std::int64_t> starts) override {
    blocks_ = std::ssize(starts) - 1;
    cursors_ = resources_.memory.allocate(ScalarKind::i64, element_count(groups_, blocks_));
  }

  [[nodiscard]] Value argument(Sweep sweep, std::size_t block) const override {
    const Vector own(cursors_.slice(static_cast<std::int64_t>(block) * groups_, groups_));
    return sweep == Sweep::count ? Value(own) : Value::Fields{own, Vector(values_)};
  }

  // Turns the counts into cursors, by a running total in (group, block) order, over stretches of groups.
  void counted(const Outputs& /*outputs*/) override {
    std::vector<std::int64_t> starts(groups_ / kStretch + 2);
    resources_.executor.run(starts.size() - 1, [&](std::size_t stretch) {
      const auto [first, last] = groups_of(stretch);
      for (std::int64_t block = 0; block < blocks_; ++block) {
        starts[stretch + 1] =
            std::accumulate(cursors(block) + first, cursors(block) + last, starts[stretch + 1]);
      }
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    values_ = resources_.memory.allocate(value_, starts.back());
    std::in_range<std::int32_t>(starts.back()) ? place<std::int32_t>(starts) : place<std::int64_t>(starts);
  }

  Value finish(Outputs /*outputs*/) override {
    return Vector(Chunk{Form::vectors, groups_, offsets_, {values_}});
  }

 private:
  static constexpr std::int64_t kStretch = 32768;

  [[nodiscard]] std::int64_t* cursors(std::int64_t block) const {
    return writable<std::int64_t>(cursors_.column) + block * groups_;
  }

  [[nodiscard]] std::pair<std::int64_t, std::int64_t> groups_of(std::size_t stretch) const {
    const std::int64_t first = static_cast<std::int64_t>(stretch) * kStretch;
    return {first, std::min(first + kStretch, groups_)};
  }

  template <class Offset>
  void place(const std::vector<std::int64_t>& starts) {
    offsets_ = resources_.memory.allocate(kind_of<Offset>, groups_ + 1).column;
    auto* offsets = writable<Offset>(offsets_);
    resources_.executor.run(starts.size() - 1, [&](std::size_t stretch) {
      std::int64_t next = starts[stretch];
      for (auto [group, last] = groups_of(stretch); group < last; ++group) {
        offsets[group] = static_cast<Offset>(next);
        for (std::int64_t block = 0; block < blocks_; ++block) {
          const std::int64_t count = std::exchange(cursors(block)[group], next);
          next += count;
        }
      }
    });
    offsets[groups_] = static_cast<Offset>(starts.back());
  }

  Type value_;
  std::int64_t groups_;
  Resources resources_;
  std::int64_t blocks_ = 0;
  Chunk cursors_;
  Chunk values_;
  Column offsets_;
};

}  // namespace

std::unique_ptr<Collector> make_partition_collector(const Type& value, std::int64_t groups,
                                                    const Resources& resources) {
  return std::make_unique<PartitionCollector>(value, groups, resources);
}

}  // namespace spotweld::runtime::cpu
