#pragma once

// Runs in the interpreter that end soon whatever the program, and that can go on past its failures.

#include <map>
#include <optional>
#include <string>

#include "tests/differential/sample.h"

namespace spotweld::testing {

/// Whether the program ends, or fails, before its loops have taken many steps.
bool is_affordable(const Sample& sample);

/// Interprets what the passes made of an affordable program. It is an internal error if that runs on and on,
/// or if a lookup that is marked as proved is out of bounds.
ir::Value run_optimized(const Sample& sample);

struct LenientRun {
  /// Nothing if the run met a failure that it cannot pass, such as bad offsets, or took too many steps.
  std::optional<ir::Value> value;
  /// The operation of each node that failed, by the node's number in the program.
  std::map<int, std::string> failures;
  bool failed_check = false;
};

/// Runs with a stand-in for each value that fails. The stand-ins of the variants 0 and 1 differ, so a result
/// that differs between them depends on a failing value.
LenientRun run_leniently(const Sample& sample, int variant);

}  // namespace spotweld::testing
