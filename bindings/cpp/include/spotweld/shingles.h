#pragma once

// From texts to the sets that `MinHash` takes. docs/formats.md has the rules and the hash.

#include <cstdint>

#include <spotweld/lazy.h>

namespace spotweld {

enum class ShingleUnit : std::uint8_t {
  word,       ///< A run between white space and punctuation, or a character of a script that has no spaces.
  character,  ///< A code point of such a word, in every script.
};

/// The newest version of the rules and the hash. Signatures compare only if their options are equal.
inline constexpr int kShingleVersion = 2;

struct ShingleOptions {
  ShingleUnit unit = ShingleUnit::word;
  std::int64_t size = 5;  ///< Units in a shingle, from 1 up.
  /// 2 applies NFKC and case folding. 1 knows only ASCII's letters and punctuation, and needs spaces.
  int version = kShingleVersion;
  bool operator==(const ShingleOptions&) const = default;
};

/// Hashes that know how they were made, so that signatures of them do too.
class ShingleSets : public Array<Vec<std::uint32_t>> {
 public:
  ShingleSets(const AnyLazy& hashes, ShingleOptions options)
      : Array<Vec<std::uint32_t>>(hashes), options_(options) {}

  [[nodiscard]] const ShingleOptions& options() const { return options_; }

 private:
  ShingleOptions options_;
};

/// For each of an array of texts, a hash of each run of units, in order. A text with too few units is one
/// shingle, and one with none, or a null, has no shingles. Texts are strings, or arrays of bytes, which need
/// not be valid UTF-8.
SPOTWELD_API ShingleSets shingles(const AnyLazy& texts, ShingleOptions options = {});

/// The same at 64 bits, for comparing shingles themselves. The low half of each is the 32-bit hash.
SPOTWELD_API Array<Vec<std::uint64_t>> shingles64(const AnyLazy& texts, ShingleOptions options = {});

}  // namespace spotweld
