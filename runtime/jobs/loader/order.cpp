#include "runtime/jobs/loader/order.h"

#include <algorithm>
#include <bit>
#include <initializer_list>
#include <numeric>
#include <utility>

namespace spotweld::jobs::loader {
namespace {

// SplitMix64's `number`th output for the seed `key`. The standard library's shuffles differ among its makers,
// and a checkpoint must mean the same order everywhere.
std::uint64_t random_bits(std::uint64_t key, std::uint64_t number) {
  std::uint64_t bits = key + (number + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

std::int64_t random_below(std::int64_t bound, std::uint64_t bits) {
  __extension__ using Wide = unsigned __int128;
  return static_cast<std::int64_t>(Wide{bits} * bound >> 64);
}

// The first few parts of an even split take one more.
std::int64_t start_of_part(std::int64_t total, std::int64_t parts, std::int64_t part) {
  return total / parts * part + std::min(total % parts, part);
}

}  // namespace

Permutation::Permutation(std::int64_t count, std::uint64_t key)
    : count_(count), key_(key), half_bits_(std::max<int>((std::bit_width(count_) + 1) / 2, 3)) {}

// A Feistel network permutes a power of four, and is applied again until it gives a number in range.
std::int64_t Permutation::operator()(std::int64_t number) const {
  constexpr std::uint64_t kRounds = 6;
  const std::uint64_t mask = (std::uint64_t{1} << half_bits_) - 1;
  std::uint64_t moved = number;
  do {
    std::uint64_t left = moved >> half_bits_;
    std::uint64_t right = moved & mask;
    for (std::uint64_t round = 0; round < kRounds; ++round)
      left = std::exchange(right, left ^ (random_bits(key_, right * kRounds + round) & mask));
    moved = left << half_bits_ | right;
  } while (moved >= count_);
  return static_cast<std::int64_t>(moved);
}

// All ranks have as many batches, or one would wait for ever for the others' gradients.
RankShare::RankShare(std::int64_t cells, const CellLoaderOptions& options)
    : batch_size_(options.batch_size),
      first_(start_of_part(cells, options.world_size, options.rank)),
      count_(start_of_part(cells, options.world_size, options.rank + 1) - first_) {
  const std::int64_t largest = start_of_part(cells, options.world_size, 1);
  batches_ = options.drop_last ? cells / options.world_size / batch_size_
                               : std::min((largest + batch_size_ - 1) / batch_size_, count_);
}

// Each later batch keeps a cell at least.
std::int64_t RankShare::start_of(std::int64_t batch) const {
  return first_ + std::min(batch * batch_size_, count_ - (batches_ - batch));
}

WorkerOrder::WorkerOrder(std::int64_t cells, const CellLoaderOptions& options, const CellLoaderState& from,
                         std::int64_t worker)
    : options_(options),
      cells_(cells),
      key_(random_bits(random_bits(options.seed, 0), from.epoch)),
      whole_blocks_(cells / *options.block_size, random_bits(key_, 0)),
      short_block_place_(random_below(cells / *options.block_size + 1, random_bits(key_, 1))),
      share_(cells, options) {
  // Workers are always asked in turn from the first, so after a break the first takes over from whichever was
  // due.
  const std::int64_t due = from.batch + worker;
  first_ = start_of_part(share_.batches(), from.workers, due % from.workers);
  end_ = start_of_part(share_.batches(), from.workers, due % from.workers + 1);
  next_ = first_ + due / from.workers;
}

void WorkerOrder::add_cells(std::int64_t begin, std::int64_t end, std::vector<std::int64_t>& cells) const {
  const std::int64_t size = *options_.block_size;
  const std::int64_t short_size = cells_ % size;
  const std::int64_t short_start = short_block_place_ * size;
  for (std::int64_t place = begin; place < end;) {
    std::int64_t cell = cells_ - short_size + (place - short_start);
    std::int64_t left = cells_ - cell;
    if (place < short_start || place >= short_start + short_size) {
      const std::int64_t among_whole = place < short_start ? place : place - short_size;
      cell = whole_blocks_(among_whole / size) * size + among_whole % size;
      left = size - among_whole % size;
    }
    for (const std::int64_t stop = std::min(end, place + left); place < stop; ++place)
      cells.push_back(cell++);
  }
}

WindowOrder WorkerOrder::next_window() {
  WindowOrder window;
  if (next_ >= end_) return window;
  const std::int64_t most = *options_.buffer_size / options_.batch_size;
  const std::int64_t first = next_ - (next_ - first_) % most;
  const std::int64_t end = std::min(first + most, end_);
  const std::int64_t begin = share_.start_of(first);
  // The cells that fill no batch are mixed in too, so that they are others in each epoch.
  const std::int64_t count = (end == share_.batches() ? share_.end() : share_.start_of(end)) - begin;

  std::vector<std::int64_t>& cells = window.cells;
  if (options_.shuffle) {
    cells.reserve(count);
    add_cells(begin, begin + count, cells);
    const std::uint64_t key = random_bits(key_, 2 + begin);
    for (std::int64_t i = count - 1; i > 0; --i)
      std::swap(cells[i], cells[random_below(i + 1, random_bits(key, i))]);
  } else {
    cells.resize(count);
    std::iota(cells.begin(), cells.end(), begin);
  }

  const std::int64_t start = share_.start_of(next_);
  cells.resize(share_.start_of(end) - begin);
  cells.erase(cells.begin(), cells.begin() + (start - begin));
  while (next_ < end) window.ends.push_back(share_.start_of(++next_) - start);
  return window;
}

std::int64_t fingerprint_of(std::int64_t cells, const CellLoaderOptions& options) {
  std::uint64_t hash = random_bits(options.seed, 0);
  for (const std::int64_t number :
       std::initializer_list<std::int64_t>{cells, options.batch_size, options.shuffle, options.drop_last,
                                           *options.block_size, *options.buffer_size, options.world_size})
    hash = random_bits(hash, number);
  return static_cast<std::int64_t>(hash >> 11);  // So that JSON's doubles hold it.
}

}  // namespace spotweld::jobs::loader
