#pragma once

#include <cstdint>
#include <vector>

#include "ir/expr.h"
#include "ir/value.h"

namespace spotweld::testing {

struct Sample {
  ir::Lambda program;
  std::vector<ir::Value> arguments;
};

/// The operation's name in the `check` nodes of generated programs.
inline constexpr const char* kGeneratedCheck = "generated";

/// A random well-typed program that ends, and awkward arguments for it. Its floats are exact whatever the
/// order of their sums, so every back end must give the same bits.
Sample generate_sample(std::uint64_t seed);

}  // namespace spotweld::testing
