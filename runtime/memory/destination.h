#pragma once

#include <map>
#include <optional>
#include <span>

#include "compiler/plan/plan.h"
#include "runtime/memory/spilling.h"

namespace spotweld::runtime {

/// Where a run is to build its result.
struct Destination {
  /// For a vector of flat elements, memory of the caller's for each scalar of an element. The run need not
  /// use it, and allocates where it is null.
  std::span<void* const> columns;
  std::int64_t capacity = 0;               ///< In elements.
  Spilling spilling = Spilling::if_short;  ///< Of what the run allocates for its result.
  /// For a scan that runs a batch of rows at a time, the total of those before. Each run updates it.
  std::optional<ir::Value>* carry = nullptr;
};

using Destinations = std::map<const compiler::Target*, Destination>;

/// The builders whose outputs are columns of the plan's result, each with its share of `destination`.
Destinations share_out(const compiler::Plan& plan, const Destination& destination);

}  // namespace spotweld::runtime
