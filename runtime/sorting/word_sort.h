#pragma once

// Sorts unsigned words of 32 or 64 bits. One radix pass makes buckets, and Highway's vqsort sorts each.

#include <cstdint>
#include <functional>
#include <span>

#include "runtime/sorting/team.h"

namespace spotweld::runtime {

template <class Word>
class WordSort {
 public:
  /// Writes the words from number `first` on.
  using Read = std::function<void(std::int64_t first, std::span<Word> to)>;
  /// Is given each bucket once it is in its final place, and the team with which to work on it.
  using Finish = std::function<void(std::span<Word> bucket, const SortTeam&)>;

  /// Words that differ only in their low `tie_bits` bits share a bucket.
  explicit WordSort(Finish finish, int tie_bits = 0) : finish_(std::move(finish)), tie_bits_(tie_bits) {}

  /// Fills `to` with what `read` gives, in order. It may read a word several times.
  void sort(const Read& read, std::span<Word> to, const SortTeam& team, int depth = 0) const;
  void sort_in_place(std::span<Word> words, const SortTeam& team, int depth = 0) const;

 private:
  Finish finish_;
  int tie_bits_;
};

}  // namespace spotweld::runtime
