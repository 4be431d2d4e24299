#pragma once

// When loops may fuse. The passes decide by this, and `explain` quotes it.

#include <optional>
#include <string_view>

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// No loop grows past this weight by fusion, since LLVM's time for one grows faster than its size.
inline constexpr int kHeaviestFusedLoop = 512;

/// About how many operations a loop's code has, or an eighth of that if each iteration builds a vector.
int weight(const ir::For& loop);

/// The value that a loop's `body` merges into its one builder, if it merges exactly one on every path.
std::optional<ir::Expr> merged_value(const ir::Expr& body);

/// Why the body of `consumer` cannot take the place of the merge in `producer`, or nothing if it can.
std::optional<std::string_view> feeding_obstacle(const ir::For& producer, const ir::For& consumer);

/// Whether `block` names a builder, and so cannot be taken apart from its body.
bool binds_builder(const ir::Let& block);

}  // namespace spotweld::compiler
