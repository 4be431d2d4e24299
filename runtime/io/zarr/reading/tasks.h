#pragma once

#include <algorithm>
#include <cstdint>

#include "ir/data/source.h"

namespace spotweld::io::zarr {

/// Calls `work` with each number below `count`, which may be far more than there should be tasks.
template <class Work>
void for_each_number(const ir::RunTasks& run, std::int64_t count, const Work& work) {
  constexpr std::int64_t kMostTasks = 4096;
  if (count == 1) return work(0);
  const std::int64_t share = count / kMostTasks + 1;
  run((count + share - 1) / share, [&](std::size_t task) {
    const std::int64_t first = static_cast<std::int64_t>(task) * share;
    for (std::int64_t number = first; number < std::min(count, first + share); ++number) work(number);
  });
}

}  // namespace spotweld::io::zarr
