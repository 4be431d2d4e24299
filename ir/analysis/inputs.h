#pragma once

// Which inputs a graph reads.

#include <string_view>

#include "ir/core/expr.h"

namespace spotweld::ir {

/// Whether a vector is deferred inputs under a few zips, slices, segments, checks and labels, which compute
/// nothing.
bool views_deferred(const Expr& vector);

/// The same for data in memory.
bool views_memory(const Expr& vector);

/// Whether a deferred input is among the few hundred nodes that are nearest to `graph`.
bool is_near_deferred(const Expr& graph);

/// Whether a graph has an input with that origin, at any depth of its type.
bool reads_origin(const Expr& graph, std::string_view origin);

}  // namespace spotweld::ir
