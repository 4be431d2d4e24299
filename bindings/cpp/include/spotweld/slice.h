#pragma once

#include <cstdint>
#include <optional>

namespace spotweld {

/// Python's `start:stop:step`. A negative end counts from the end of the axis, and one beyond the axis is
/// clamped.
struct Slice {
  std::optional<std::int64_t> start;
  std::optional<std::int64_t> stop;
  std::int64_t step = 1;
};

}  // namespace spotweld
