#pragma once

// From texts to the sets that `MinHash` takes.

#include <cstdint>

#include <spotweld/lazy.h>

namespace spotweld {

enum class ShingleUnit : std::uint8_t {
  word,       ///< A run between white space and ASCII punctuation.
  character,  ///< A code point of such a word, for scripts that have no spaces.
};

struct ShingleOptions {
  ShingleUnit unit = ShingleUnit::word;
  std::int64_t size = 5;  ///< Units in a shingle, from 1 up.
};

/// Of the hash and the rules. Signatures compare only if their versions and options are equal.
inline constexpr int kShingleVersion = 1;

/// For each of an array of texts, a hash of each run of units, in order. ASCII letters are lower-cased. A
/// text with too few units is one shingle, and one with none, or a null, has no shingles. Texts are strings,
/// or arrays of bytes, which need not be valid UTF-8.
SPOTWELD_API Array<Vec<std::uint32_t>> shingles(const AnyLazy& texts, ShingleOptions options = {});

}  // namespace spotweld
