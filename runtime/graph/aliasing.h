#pragma once

// What a host must know before it writes to memory that a graph or a result may share.

#include <cstddef>
#include <span>

#include "ir/core/expr.h"
#include "ir/data/value.h"

namespace spotweld::runtime {

/// Whether any of the data in a graph may lie in `memory`.
bool may_read(const ir::Expr& graph, std::span<const std::byte> memory);

/// The same data, of which no later result on the host is a view, and so may be written to.
ir::Value as_input(const ir::Value& result, const Type& type);

}  // namespace spotweld::runtime
