#include "runtime/sorting/number_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "runtime/sorting/word_sort.h"

namespace spotweld::runtime {
namespace {

using compiler::NumberOrder;
using Position = std::uint64_t;

// As wide as every x86-64 has.
using Pack32 [[gnu::vector_size(16)]] = std::uint32_t;
using Pack64 [[gnu::vector_size(16)]] = std::uint64_t;

template <class T>
T load_unaligned(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

/// Numbers as their *ranks*: unsigned words that are in the wanted order, and equal where the numbers tie.
template <class Word, bool kIsFloat>
class Ranks {
 public:
  static constexpr int kTop = std::numeric_limits<Word>::digits - 1;
  static constexpr Word kSign = Word{1} << kTop;
  static constexpr Word kLast = ~Word{0};

  Ranks(const Numbers& numbers, NumberOrder order)
      : numbers_(numbers),
        flip_((order.is_descending ? kLast : 0) ^ (is_signed(order.kind) && !kIsFloat ? kSign : 0)) {}

  [[nodiscard]] std::int64_t count() const { return numbers_.count; }
  [[nodiscard]] Word bits_at(std::int64_t i) const {
    return load_unaligned<Word>(numbers_.data + i * numbers_.stride);
  }
  [[nodiscard]] Word at(std::int64_t i) const { return of(bits_at(i)); }

  void prefetch(std::int64_t i) const { __builtin_prefetch(numbers_.data + i * numbers_.stride); }

  /// Of one word or of a pack. It has no comparison, since SSE2 has none for 64 bits.
  template <class T>
  [[nodiscard]] T of(T bits) const {
    if constexpr (kIsFloat) {
      const T magnitude = bits & ~kSign;
      bits &= ~((magnitude - 1) & kSign);
      return (bits ^ (spread(bits) | kSign) ^ flip_) | spread(kInfinity - magnitude);
    }
    return bits ^ flip_;
  }

  void read(std::int64_t first, std::span<Word> to) const {
    if (numbers_.stride == sizeof(Word))
      return convert(numbers_.data + first * numbers_.stride, to, [*this](auto bits) { return of(bits); });
    for (Word& rank : to) rank = at(first++);
  }

  /// The way back. It gives 0 for -0, and one NaN for all.
  void restore(std::span<Word> ranks) const {
    if (!kIsFloat && flip_ == 0) return;
    convert(std::as_bytes(ranks).data(), ranks, [flip = flip_](auto rank) {
      rank ^= flip;
      return kIsFloat ? rank ^ (spread(~rank) | kSign) : rank;
    });
  }

 private:
  using Pack = std::conditional_t<sizeof(Word) == 4, Pack32, Pack64>;
  using Float = std::conditional_t<sizeof(Word) == 4, float, double>;
  static constexpr Word kInfinity = std::bit_cast<Word>(std::numeric_limits<Float>::infinity());

  /// The top bit, in every place.
  template <class T>
  static T spread(T bits) {
    return T{} - (bits >> kTop);
  }

  template <class Function>
  static void convert(const std::byte* from, std::span<Word> to, Function function) {
    constexpr std::size_t kPacked = sizeof(Pack) / sizeof(Word);
    std::size_t i = 0;
    for (; i + kPacked <= to.size(); i += kPacked) {
      const Pack pack = function(load_unaligned<Pack>(from + i * sizeof(Word)));
      std::memcpy(&to[i], &pack, sizeof pack);
    }
    for (; i < to.size(); ++i) to[i] = function(load_unaligned<Word>(from + i * sizeof(Word)));
  }

  Numbers numbers_;
  Word flip_;
};

// Zeros tie, and so do NaNs, but their bits differ. This copies those of one rank again, as they came.
template <class Word>
void restore_ties(const Ranks<Word, true>& ranks, Word rank, std::span<Word> sorted, const SortTeam& team) {
  const auto ties = std::ranges::equal_range(sorted, rank, {}, [&](Word bits) { return ranks.of(bits); });
  if (ties.empty()) return;
  const Word usual = ties.front();
  struct Found {
    std::int64_t count = 0;
    bool has_unusual = false;
  };
  std::vector<Found> found(team.tasks_for(ranks.count()));
  team.for_each_range(ranks.count(), [&](std::int64_t task, std::int64_t first, std::int64_t end) {
    std::int64_t count = 0;
    std::int64_t usual_count = 0;
    for (std::int64_t i = first; i < end; ++i) {
      count += ranks.at(i) == rank ? 1 : 0;
      usual_count += ranks.bits_at(i) == usual ? 1 : 0;
    }
    found[task] = {count, count != usual_count};
  });
  if (std::ranges::none_of(found, &Found::has_unusual)) return;
  std::int64_t before = 0;
  for (Found& own : found) before += std::exchange(own.count, before);
  team.for_each_range(ranks.count(), [&](std::int64_t task, std::int64_t first, std::int64_t end) {
    if (!found[task].has_unusual) return;
    for (std::int64_t i = first, next = found[task].count; i < end && next < std::ssize(ties); ++i) {
      if (ranks.at(i) == rank) ties[next++] = ranks.bits_at(i);
    }
  });
}

template <class Word, bool kIsFloat>
void sort_values(const Ranks<Word, kIsFloat>& ranks, std::span<Word> to, const SortTeam& team) {
  const WordSort<Word> sorter([&](std::span<Word> bucket, const SortTeam& own) {
    own.for_each_range(std::ssize(bucket), [&](std::int64_t, std::int64_t first, std::int64_t end) {
      ranks.restore(bucket.subspan(first, end - first));
    });
  });
  sorter.sort([&](std::int64_t first, std::span<Word> words) { ranks.read(first, words); }, to, team);
  if constexpr (kIsFloat) {
    if (ranks.of(to.back()) == ranks.kLast) restore_ties(ranks, ranks.kLast, to, team);
    const auto is_zero = [&](Word bits) { return bits == 0; };
    // In a short row, a search would cost more in mispredicted branches than a scan.
    if (to.size() > 64 || std::ranges::any_of(to, is_zero)) restore_ties(ranks, ranks.of(Word{0}), to, team);
  }
}

/// Sorts words that each hold a position, and above that as many of the high bits of its rank as fit. Where
/// those tie, the next bits take their place, and the tie is sorted again.
template <class Word, bool kIsFloat>
class PositionSort {
 public:
  explicit PositionSort(const Ranks<Word, kIsFloat>& ranks)
      : ranks_(ranks), position_bits_(std::bit_width<Position>(ranks.count())) {}

  void sort(std::span<Position> to, const SortTeam& team) {
    const auto [least, greatest] = bounds(team);
    least_ = least;
    const int left_out = bits_left_out(std::bit_width<Word>(greatest - least));
    const auto read = [this, left_out](std::int64_t first, std::span<Position> words) {
      const PositionSort own = *this;  // So that the stores cannot alias what the loop reads.
      for (Position& word : words) word = own.word_for(first++, left_out);
    };
    sorter(left_out).sort(read, to, team);
  }

 private:
  // Only 64-bit integers are likely to have high bits that are all alike.
  [[nodiscard]] std::pair<Word, Word> bounds(const SortTeam& team) const {
    if (kIsFloat || sizeof(Word) == 4) return {0, ranks_.kLast};
    const auto bounds_of = [&](std::int64_t first, std::int64_t end) {
      std::pair<Word, Word> found = {ranks_.kLast, 0};
      for (std::int64_t i = first; i < end; ++i)
        found = {std::min(found.first, ranks_.at(i)), std::max(found.second, ranks_.at(i))};
      return found;
    };
    if (team.tasks_for(ranks_.count()) == 1) return bounds_of(0, ranks_.count());
    std::vector<std::pair<Word, Word>> all(team.tasks_for(ranks_.count()));
    team.for_each_range(ranks_.count(), [&](std::int64_t task, std::int64_t first, std::int64_t end) {
      all[task] = bounds_of(first, end);
    });
    return {std::ranges::min(all).first, std::ranges::max(all, {}, &std::pair<Word, Word>::second).second};
  }

  [[nodiscard]] int bits_left_out(int bits) const {
    return std::max(0, bits + position_bits_ - std::numeric_limits<Position>::digits);
  }

  [[nodiscard]] Position word_for(std::int64_t position, int left_out) const {
    return (Position{(ranks_.at(position) - least_) >> left_out} << position_bits_) | position;
  }

  // The bound holds even if another thread of the host's has written to the input, and so spoilt the words.
  [[nodiscard]] std::int64_t position_in(Position word) const {
    return std::min<std::int64_t>(word & ((Position{1} << position_bits_) - 1), ranks_.count() - 1);
  }

  [[nodiscard]] WordSort<Position> sorter(int left_out) const {
    const auto finish = [this, left_out](std::span<Position> bucket, const SortTeam& team) {
      if (left_out == 0) return strip(bucket, team);
      const auto is_tie = [bits = position_bits_](Position x, Position y) { return (x ^ y) >> bits == 0; };
      // Breaking a tie reads its keys again, at random.
      constexpr std::ptrdiff_t kAhead = 32;
      for (auto done = bucket.begin(), fetched = done; done != bucket.end();) {
        const auto tie = std::adjacent_find(done, bucket.end(), is_tie);
        const auto horizon = tie + std::min(kAhead, bucket.end() - tie);
        for (fetched = std::max(fetched, tie); fetched < horizon; ++fetched)
          ranks_.prefetch(position_in(*fetched));
        strip({done, tie}, team);
        done = std::find_if_not(tie, bucket.end(), [&](Position word) { return is_tie(*tie, word); });
        if (tie != done) break_tie({tie, done}, bits_left_out(left_out), team);
      }
    };
    return WordSort<Position>(finish, left_out == 0 ? 0 : position_bits_);
  }

  void strip(std::span<Position> words, const SortTeam& team) const {
    team.for_each_range(std::ssize(words), [&](std::int64_t, std::int64_t first, std::int64_t end) {
      const PositionSort own = *this;
      for (Position& word : words.subspan(first, end - first)) word = own.position_in(word);
    });
  }

  void break_tie(std::span<Position> tie, int left_out, const SortTeam& team) const {
    if (constexpr std::size_t kShortTie = 16; left_out == 0 && tie.size() <= kShortTie) {
      for (Position& word : tie) word = word_for(position_in(word), 0);
      if (!std::ranges::is_sorted(tie)) std::ranges::sort(tie);
      for (Position& word : tie) word = position_in(word);
      return;
    }
    team.for_each_range(std::ssize(tie), [&](std::int64_t, std::int64_t first, std::int64_t end) {
      for (Position& word : tie.subspan(first, end - first)) word = word_for(position_in(word), left_out);
    });
    if (left_out == 0 && std::ranges::is_sorted(tie)) return strip(tie, team);
    sorter(left_out).sort_in_place(tie, team);
  }

  Ranks<Word, kIsFloat> ranks_;
  int position_bits_;
  Word least_ = 0;
};

template <class Word, bool kIsFloat>
void sort_as(const Numbers& numbers, NumberOrder order, std::byte* to, const SortTeam& team) {
  const Ranks<Word, kIsFloat> ranks(numbers, order);
  const auto count = static_cast<std::size_t>(numbers.count);
  if (order.gives_positions) return PositionSort(ranks).sort({reinterpret_cast<Position*>(to), count}, team);
  sort_values(ranks, std::span(reinterpret_cast<Word*>(to), count), team);
}

}  // namespace

void sort_numbers(const Numbers& numbers, NumberOrder order, std::byte* to, const SortTeam& team) {
  if (numbers.count == 0) return;
  if (order.kind == ScalarKind::f32) return sort_as<std::uint32_t, true>(numbers, order, to, team);
  if (order.kind == ScalarKind::f64) return sort_as<std::uint64_t, true>(numbers, order, to, team);
  if (size_of(order.kind) == 4) return sort_as<std::uint32_t, false>(numbers, order, to, team);
  sort_as<std::uint64_t, false>(numbers, order, to, team);
}

}  // namespace spotweld::runtime
