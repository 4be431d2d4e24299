#pragma once

#include <map>
#include <span>

#include "compiler/plan/plan.h"

namespace spotweld::runtime {

/// Memory of the caller's in which a run may build its result, a vector of flat elements. It need not.
struct Destination {
  /// One for each scalar of an element. Where it is null, the run allocates.
  std::span<void* const> columns;
  std::int64_t capacity = 0;  ///< In elements.
};

using Destinations = std::map<const compiler::Target*, Destination>;

/// The builders whose outputs are columns of the plan's result, each with its share of `destination`.
Destinations share_out(const compiler::Plan& plan, const Destination& destination);

}  // namespace spotweld::runtime
