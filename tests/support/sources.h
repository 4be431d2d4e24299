#pragma once

// Inputs that lie in sources, and a record of how they are read.

#include <atomic>
#include <memory>
#include <vector>

#include <spotweld/spotweld.h>

namespace spotweld::testing {

struct Reading {
  std::atomic<std::int64_t> scalars = 0;
  std::atomic<std::int64_t> blocks = 0;   ///< Each counts as often as a read touches it.
  std::atomic<std::int64_t> longest = 0;  ///< Of the reads, in scalars.
  std::atomic<std::int64_t> resolutions = 0;
  std::atomic<std::int64_t> reordered = 0;  ///< The scalars that were read in another order.
};

struct StoredOptions {
  std::int64_t block = 1000;
  /// Unless 0, the source has another order, backwards, with blocks of this length.
  std::int64_t reordered_block = 0;
  /// A read of this position fails.
  std::int64_t damaged = -1;
};

/// `values`, read through a source.
Array<std::int64_t> stored(std::vector<std::int64_t> values, StoredOptions options, Reading& reading);

}  // namespace spotweld::testing
