#include "runtime/sorting/word_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>
#include <vector>

#include <hwy/contrib/sort/vqsort.h>

#include "runtime/sorting/networks.h"

namespace spotweld::runtime {
namespace {

constexpr std::int64_t kBucketLength = 1 << 12;
// A scatter slows once it writes to more places than the cache has lines for.
constexpr std::int64_t kMostBuckets = 1024;
constexpr std::int64_t kSamplesPerBucket = 8;
constexpr std::int64_t kCellsPerBucket = 64;
constexpr std::int64_t kBlockLength = 512;
constexpr std::size_t kLineBytes = 64;
// The sample is not random, so some input could keep a bucket large at every depth.
constexpr int kDeepestSplit = 4;

template <class Word>
void sort_on_one_thread(std::span<Word> words) {
  if (words.size() > kLongestNetwork) {
    if (!std::ranges::is_sorted(words)) hwy::Sorter()(words.data(), words.size(), hwy::SortAscending());
    return;
  }
  sort_by_network(words);
}

/// Cuts the range of a sample into equal cells, and gathers those into buckets with about equal shares of it.
template <class Word>
class Buckets {
 public:
  Buckets(const typename WordSort<Word>::Read& read, std::int64_t count, std::int64_t wanted, int tie_bits) {
    std::vector<Word> sample(std::min(wanted * kSamplesPerBucket, count));
    const std::int64_t stride = count / std::ssize(sample);
    // One from each stride, but not at a fixed place in it, which periodic input would defeat.
    for (std::int64_t i = 0; i < std::ssize(sample); ++i) {
      const auto scrambled = static_cast<std::int64_t>((i * std::uint64_t{0x9E3779B97F4A7C15}) >> 32);
      read(i * stride + scrambled % stride, {&sample[i], 1});
    }
    const auto [least, greatest] = std::ranges::minmax(sample);
    cells_.shift =
        std::max<int>(tie_bits, std::bit_width<Word>((greatest - least) / (wanted * kCellsPerBucket)));
    // The first and the last cell take whatever lies outside the sample.
    cells_.first = std::max<Word>(least >> cells_.shift, 1) - 1;
    cells_.last = (greatest >> cells_.shift) - cells_.first + 1;
    table_.resize(cells_.last + 1);
    for (const Word word : sample) ++table_[cells_.of(word)];
    std::int64_t held = 0;
    for (std::uint16_t& cell : table_) {
      // A crowded cell has a bucket to itself, so that equal words need no sort.
      if (held >= kSamplesPerBucket || cell >= kSamplesPerBucket) {
        ++count_;
        held = 0;
      }
      held += std::exchange(cell, count_ - 1);
    }
  }

  [[nodiscard]] std::int64_t count() const { return count_; }

  /// Calls `visit` with each word from `first` to `end`, and its bucket.
  template <class Visit>
  void for_each(const typename WordSort<Word>::Read& read, std::int64_t first, std::int64_t end,
                Visit visit) const {
    const auto bucket_of = [cells = cells_, table = table_.data()](Word word) {
      return table[cells.of(word)];
    };
    std::array<Word, kBlockLength> words{};
    for (; first < end; first += kBlockLength) {
      const std::span block = std::span(words).first(std::min(kBlockLength, end - first));
      read(first, block);
      for (const Word word : block) visit(word, bucket_of(word));
    }
  }

 private:
  struct Cells {
    int shift = 0;
    Word first = 0;
    Word last = 0;

    [[nodiscard]] Word of(Word word) const {
      return std::min<Word>(std::max<Word>(word >> shift, first) - first, last);
    }
  };

  Cells cells_;
  std::int64_t count_ = 1;
  std::vector<std::uint16_t> table_;
};

// Keeps the order of the words in each bucket, so input that was nearly sorted leaves little to do.
template <class Word>
std::vector<std::span<Word>> scatter(const typename WordSort<Word>::Read& read, const Buckets<Word>& buckets,
                                     std::span<Word> to, const SortTeam& team) {
  const std::int64_t count = std::ssize(to);
  std::vector<std::vector<std::int64_t>> cursors(team.tasks_for(count));
  team.for_each_range(count, [&](std::int64_t task, std::int64_t first, std::int64_t end) {
    cursors[task].resize(buckets.count());
    buckets.for_each(read, first, end,
                     [own = cursors[task].data()](Word, std::size_t bucket) { ++own[bucket]; });
  });
  std::vector<std::span<Word>> parts;
  for (std::int64_t bucket = 0, next = 0; bucket < buckets.count(); ++bucket) {
    const std::int64_t start = next;
    for (std::vector<std::int64_t>& own : cursors) next += std::exchange(own[bucket], next);
    if (next > start) parts.push_back(to.subspan(start, next - start));
  }
  team.for_each_range(count, [&](std::int64_t task, std::int64_t first, std::int64_t end) {
    // Another thread of the host's may have written to the input since it was counted.
    const auto store = [own = cursors[task].data(), words = to.data(), last = count - 1](Word word,
                                                                                         std::size_t bucket) {
      Word* place = words + std::min(own[bucket]++, last);
      *place = word;
      __builtin_prefetch(reinterpret_cast<const std::byte*>(place) + kLineBytes, 1);
    };
    buckets.for_each(read, first, end, store);
  });
  return parts;
}

}  // namespace

template <class Word>
void WordSort<Word>::sort(const Read& read, std::span<Word> to, const SortTeam& team, int depth) const {
  const std::int64_t count = std::ssize(to);
  const std::int64_t tasks = team.tasks_for(count);
  if (tasks == 1) {
    read(0, to);
    sort_on_one_thread(to);
    return finish_(to, team);
  }
  const std::int64_t wanted = std::min(count / std::min(team.grain(), kBucketLength), kMostBuckets);
  std::vector<std::span<Word>> parts = scatter(read, Buckets<Word>(read, count, wanted, tie_bits_), to, team);
  const auto is_small = [&](std::span<Word> part) { return std::ssize(part) <= 2 * (count / tasks); };
  const auto large = std::ranges::stable_partition(parts, is_small);
  team.run(large.begin() - parts.begin(), [&](std::int64_t i) {
    sort_on_one_thread(parts[i]);
    finish_(parts[i], team.alone());
  });
  for (const std::span<Word> part : large) sort_in_place(part, team, depth + 1);
}

template <class Word>
void WordSort<Word>::sort_in_place(std::span<Word> words, const SortTeam& team, int depth) const {
  if (team.tasks_for(std::ssize(words)) == 1 || depth == kDeepestSplit) {
    sort_on_one_thread(words);
  } else if (!std::ranges::is_sorted(words)) {
    const Bytes scratch = team.memory().allocate(std::ssize(words), sizeof(Word));
    Word* copy = reinterpret_cast<Word*>(scratch.get());
    team.for_each_range(std::ssize(words), [&](std::int64_t, std::int64_t first, std::int64_t end) {
      std::copy_n(&words[first], end - first, copy + first);
    });
    const auto read = [copy](std::int64_t first, std::span<Word> to) {
      std::copy_n(copy + first, to.size(), to.data());
    };
    return sort(read, words, team, depth);
  }
  finish_(words, team);
}

template class WordSort<std::uint32_t>;
template class WordSort<std::uint64_t>;

}  // namespace spotweld::runtime
