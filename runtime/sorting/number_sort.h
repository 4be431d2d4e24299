#pragma once

// Stable sorts of numbers, in which -0 equals 0, and all NaNs are equal and come last.

#include <cstddef>
#include <cstdint>

#include "compiler/analysis/number_order.h"
#include "runtime/sorting/team.h"

namespace spotweld::runtime {

/// Numbers in the host's memory, of any alignment.
struct Numbers {
  const std::byte* data = nullptr;
  std::int64_t count = 0;
  std::int64_t stride = 0;  ///< In bytes.
};

/// Writes `numbers.count` scalars of `order.output()` to `to`, which is aligned for them.
void sort_numbers(const Numbers& numbers, compiler::NumberOrder order, std::byte* to, const SortTeam& team);

}  // namespace spotweld::runtime
