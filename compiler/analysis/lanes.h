#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ir/expr.h"

namespace spotweld::compiler {

/// Why the iterations of `loop` should not run side by side in lanes, or nothing if they should. Where
/// they do not, a loop inside it may.
std::optional<std::string_view> lane_obstacle(const ir::For& loop);

/// The probes in the body of `loop` that can be foreseen: into a dictionary from outside the loop, by a key
/// that is quick to work out from the loop's elements alone.
std::vector<ir::Find> foreseeable_probes(const ir::For& loop);

}  // namespace spotweld::compiler
