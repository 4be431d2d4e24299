#pragma once

// The second round of a partition: sorting each bucket of neighbouring keys by key.

#include <span>

#include "runtime/cpu/collectors.h"

namespace spotweld::runtime::cpu {

struct StagedBuckets {
  Type pair;                             ///< A key within its bucket, as a u16, and a value.
  ir::Chunk pairs;                       ///< Bucket after bucket, in memory or on disk.
  std::span<const std::int64_t> starts;  ///< Of each bucket among them, and then their number.
  std::int64_t shift = 0;                ///< A bucket has 2 to this many groups.
  std::int64_t groups = 0;
};

/// A vector of values for each group. It may overwrite the pairs.
ir::Chunk settled(const StagedBuckets& buckets, const Resources& resources, Spilling spilling);

}  // namespace spotweld::runtime::cpu
