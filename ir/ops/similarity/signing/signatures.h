#pragma once

// Signatures are the struct {vec[word], rows, samples}, with a row's words side by side. A word is a u32 for
// a set. For weights it is a u64, with the winning column in its low half and `t` in its high half.
//
// A fourth field may give their *origin*: the i64s {scheme, seed, and the shingles' version, unit and size},
// each negative if it is not known.

#include <array>
#include <cstdint>
#include <string>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// Every word of an empty row, of either kind.
inline constexpr std::uint32_t kEmptyWord = 0xFFFFFFFF;

/// The stored numbers of the schemes.
enum class Scheme : std::uint8_t { affine32, legacy, weighted, token };
using Origin = std::array<std::int64_t, 5>;

/// `signatures`, with that origin in place of any that they had.
Expr with_origin(const Expr& signatures, const Origin& origin);

/// Gives the length of a signature, or throws in the name of `operation` if there can be no such length.
std::int64_t checked_samples(const std::string& operation, std::int64_t samples);

/// The signatures of `rows`. `words_of` gives `samples` words for each index and row.
Expr sign_rows(const Expr& rows, const Expr& samples, const BinaryFunction& words_of);

/// Signatures of either kind, taken apart and checked.
struct SignatureTable {
  /// What is built from the table must lie in the scope of `names`.
  SignatureTable(const std::string& operation, const Expr& signatures, Names& names);

  [[nodiscard]] Expr row(const Expr& index) const { return slice(words, index * samples, samples); }

  Expr whole;
  Expr words;
  Expr rows;
  Expr samples;
};

/// Of signatures of weights, each word's column and then its `t`, as i64s.
Expr signed_halves(const Expr& signatures);

/// Whether a row's words are those of an empty row.
Expr is_empty_row(const Expr& row);

/// `count / samples` in f64, as every similarity is rounded.
Expr share_of(const Expr& count, const Expr& samples);

/// How many of two rows' words agree, as a u32.
Expr count_agreeing(const Expr& left, const Expr& right);
/// The f64 share of them that do.
Expr agreement(const Expr& left, const Expr& right);

/// The agreement of each of `pairs`, which are {row of `left`, row of `right`}, or 0 if either row is empty.
/// It is an error if their origins are known to differ.
Expr jaccard(const Expr& left, const Expr& right, const Expr& pairs);

/// Output `counter` of the SplitMix64 generator whose state is `state`, both integers. Stored hashes rest on
/// it.
Expr split_mix(const Expr& state, const Expr& counter);

}  // namespace spotweld::ir::ops
