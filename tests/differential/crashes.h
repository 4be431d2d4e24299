#pragma once

#include <cstdint>
#include <functional>

#include "tests/differential/referee.h"

namespace spotweld::testing {

/// While one exists, a signal that ends the process first names `seed` on standard error.
class SeedWatch {
 public:
  explicit SeedWatch(std::uint64_t seed);
  SeedWatch(const SeedWatch&) = delete;
  SeedWatch& operator=(const SeedWatch&) = delete;
  ~SeedWatch();
};

/// Judges in a child process, whose crash is then one more objection. The child keeps no kernels.
Verdict judge_apart(const std::function<Verdict()>& judge);

}  // namespace spotweld::testing
