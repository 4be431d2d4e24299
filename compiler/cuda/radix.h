#pragma once

// The kernels of one pass of a stable radix sort of {key, flat value} pairs, by a digit of up to 8 bits. Each
// block takes a run of the pairs. The arguments of both are the packed pairs, the digit's shift and its mask,
// and the length of a block's run.

#include "compiler/kernel/ir/kernel.h"
#include "ir/core/type.h"

namespace spotweld::compiler::cuda {

inline constexpr int kDigitBits = 8;
inline constexpr std::int64_t kDigits = 1 << kDigitBits;

/// How many pairs a block puts in order at once, in shared memory. Its run should be a multiple of that.
std::int64_t radix_tile(const Type& pair);

/// The pairs may be without their values. Its state is a vec[i64] for the counts, in (digit, block) order.
kernel::Kernel lower_radix_count(const Type& pair);

/// A further argument is the running total of the counts. Its state is a vector for the pairs.
kernel::Kernel lower_radix_scatter(const Type& pair);

}  // namespace spotweld::compiler::cuda
