#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "ir/core/expr.h"
#include "ir/data/value.h"

namespace spotweld::io::zarr {

/// The positions in a flat array from `begin` up to `end`, which may lie beyond its length.
struct Run {
  std::int64_t begin;
  std::int64_t end;
};

/// The elements of each deferred input that `graph` may use. That is all of them, unless the input is only
/// sliced or looked up at fixed positions.
std::unordered_map<const ir::DeferredInput*, std::vector<Run>> used_runs(const ir::Expr& graph);

}  // namespace spotweld::io::zarr
