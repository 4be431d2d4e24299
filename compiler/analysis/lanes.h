#pragma once

#include <optional>
#include <string_view>

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Why the iterations of `loop` should not run side by side in lanes, or nothing if they should. Where
/// they do not, a loop inside it may.
std::optional<std::string_view> lane_obstacle(const ir::For& loop);

}  // namespace spotweld::compiler
