#pragma once

#include <cstdint>
#include <string>

#include <fmt/core.h>

#include <spotweld/error.h>

namespace spotweld::detail {

/// Gives the length of a signature, or throws in the name of `operation` if there can be no such length.
inline std::int64_t checked_samples(const std::string& operation, std::int64_t samples) {
  if (samples >= 1) return samples;
  throw Error(ErrorCode::invalid_value, operation,
              "samples is " + std::to_string(samples) + ", but must be 1 or more");
}

/// Likewise for the least similarity of two rows that match.
inline double checked_threshold(const std::string& operation, double threshold) {
  if (threshold >= 0 && threshold <= 1) return threshold;
  throw Error(ErrorCode::invalid_value, operation,
              fmt::format("the threshold is {}, outside 0..1", threshold));
}

}  // namespace spotweld::detail
