#pragma once

// MinHash of sets of 32-bit hashes, in two of datasketch's schemes. A permutation is {multiplier, addend},
// and the type of those says which scheme it is of: u32 for `affine32`, and u64 for `legacy`.

#include <cstdint>
#include <span>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// Fills two spans of one size with what datasketch draws for `seed`.
void draw_permutations(std::uint32_t seed, std::span<std::uint32_t> multipliers,
                       std::span<std::uint32_t> addends);
void draw_permutations(std::uint32_t seed, std::span<std::uint64_t> multipliers,
                       std::span<std::uint64_t> addends);

/// The signatures of a vector of vectors of integers, with a sample for each of `permutations`.
Expr set_minhash(const Expr& sets, const Expr& permutations);

}  // namespace spotweld::ir::ops
