#pragma once

// What NFKC and case folding need to know of Unicode, as data that programs read. It comes from utf8proc.

#include <cstdint>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// A *symbol* is a u32: a code point, and above it the class that says how it takes part in a text's units.
inline constexpr int kClassShift = 21;
inline constexpr std::uint32_t kCodeMask = (1U << kClassShift) - 1;

enum SymbolClass : std::uint8_t {
  kLetter,     ///< Part of a word.
  kUnspaced,   ///< Of a script without spaces, and so a unit by itself.
  kSeparator,  ///< Punctuation, or white space, which always has the code of a space.
  kExpansion,  ///< Stands for several symbols. Its code is their row in `UnicodeTables::sequences`.
};

/// The u32 *properties* of a code point. Their low bits, xor the code point, are its symbol after NFKC and
/// case folding. Unless it is *contextual*, or a mark out of order, no neighbour can change that symbol.
inline constexpr std::uint32_t kSymbolMask = (1U << 23) - 1;
inline constexpr std::uint32_t kIsContextual = 1U << 23;
inline constexpr int kCombiningClassShift = 24;

/// Code points lie in blocks of 2 to this power, and equal blocks are stored once.
inline constexpr int kBlockShift = 6;

/// Inputs of a lazy graph. Their data is made once in a process.
struct UnicodeTables {
  UnicodeTables();

  Expr block_starts;    ///< For each block, the i32 position of its first entry in the next two.
  Expr properties;      ///< u32.
  Expr decompositions;  ///< The i32 row in `sequences` of the code points that NFKD gives, or -1.
  Expr sequences;       ///< Vectors of u32.
  /// Sorted u64s: two code points and their canonical composite, in 21 bits each. Hangul has none here.
  Expr compositions;
};

}  // namespace spotweld::ir::ops
