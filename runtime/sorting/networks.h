#pragma once

// Sorting networks, for a few words. They have no branch on the data.

#include <cstddef>
#include <span>

namespace spotweld::runtime {

/// A call of vqsort costs as much as a network for this many words, since it asks the system for a seed.
inline constexpr std::size_t kLongestNetwork = 128;

/// For `std::uint32_t` and `std::uint64_t`.
template <class Word>
void sort_by_network(std::span<Word> words);

}  // namespace spotweld::runtime
