#include "runtime/sorting/networks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace spotweld::runtime {
namespace {

using Exchange = std::array<std::uint8_t, 2>;

// Batcher's merge exchange.
constexpr std::vector<Exchange> network_for(std::size_t count) {
  std::vector<Exchange> network;
  const std::size_t top = std::bit_ceil(count) / 2;
  for (std::size_t bit = top; bit > 0; bit /= 2) {
    for (std::size_t round = top, side = 0, gap = bit; gap > 0; gap = round - bit, round /= 2, side = bit) {
      for (std::size_t i = 0; i + gap < count; ++i) {
        if ((i & bit) == side)
          network.push_back({static_cast<std::uint8_t>(i), static_cast<std::uint8_t>(i + gap)});
      }
    }
  }
  return network;
}

template <std::size_t kCount>
constexpr auto kNetwork = [] {
  std::array<Exchange, network_for(kCount).size()> network{};
  std::ranges::copy(network_for(kCount), network.begin());
  return network;
}();

template <class Word>
[[gnu::always_inline]] inline void put_in_order(Word& first, Word& second) {
  const Word low = first < second ? first : second;
  second ^= first ^ low;  // With a second choice, a compiler may branch.
  first = low;
}

// Written out, a network keeps most words in registers, and is twice as fast. The greatest word pads it.
template <std::size_t kCount, class Word>
void sort_written_out(std::span<Word> words) {
  std::array<Word, kCount> held{};
  const std::size_t last = words.size() - 1;
#pragma GCC unroll 32
  for (std::size_t i = 0; i < kCount; ++i) held[i] = words[std::min(i, last)] | (Word{0} - Word{i > last});
#pragma GCC unroll 256
  for (std::size_t i = 0; i < kNetwork<kCount>.size(); ++i)
    put_in_order(held[kNetwork<kCount>[i][0]], held[kNetwork<kCount>[i][1]]);
#pragma GCC unroll 32
  for (std::size_t i = 1; i <= kCount; ++i) words[std::min(kCount - i, last)] = held[kCount - i];
}

}  // namespace

template <class Word>
void sort_by_network(std::span<Word> words) {
  if (words.size() < 2) return;
  if (words.size() <= 4) return sort_written_out<4>(words);
  if (words.size() <= 8) return sort_written_out<8>(words);
  if (words.size() <= 12) return sort_written_out<12>(words);
  if (words.size() <= 16) return sort_written_out<16>(words);
  if (words.size() <= 24) return sort_written_out<24>(words);
  if (words.size() <= 32) return sort_written_out<32>(words);
  static const auto kListed = [] {
    std::array<std::vector<Exchange>, kLongestNetwork + 1> networks;
    for (std::size_t count = 0; count < networks.size(); ++count) networks.at(count) = network_for(count);
    return networks;
  }();
  for (const auto [first, second] : kListed.at(words.size())) {
    Word x = words[first];
    Word y = words[second];
    put_in_order(x, y);
    words[first] = x;
    words[second] = y;
  }
}

template void sort_by_network(std::span<std::uint32_t> words);
template void sort_by_network(std::span<std::uint64_t> words);

}  // namespace spotweld::runtime
