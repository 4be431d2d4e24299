#pragma once

#include <functional>

#include "tests/differential/referee.h"
#include "tests/differential/sample.h"

namespace spotweld::testing {

struct Trial {
  Sample sample;
  Setup setup;
};

/// A trial for which `is_wrong` still holds, with as little code, data and setup as greedy steps leave.
/// `is_wrong` sees only verified, affordable samples.
Trial shrink(Trial trial, const std::function<bool(const Trial&)>& is_wrong);

}  // namespace spotweld::testing
