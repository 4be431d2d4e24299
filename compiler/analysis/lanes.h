#pragma once

#include <optional>
#include <string_view>

#include "compiler/machine.h"
#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Why the iterations of `loop` should not run side by side in lanes, or nothing if they should. Where
/// they do not, a loop inside it may.
std::optional<std::string_view> lane_obstacle(const ir::For& loop, Machine machine);

/// Whether all the vectors in a type are of bytes, as strings are.
bool holds_only_bytes(const Type& type);

/// How many scalars each iteration appends, if they are a few and the body is nothing else, as for the
/// colours of a pixel. Otherwise 0.
int interleaved_merges(const ir::For& loop);

}  // namespace spotweld::compiler
