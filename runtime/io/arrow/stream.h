#pragma once

// Arrow's streams as the inputs of a graph. <spotweld/arrow.h> has the contracts.

#include <optional>
#include <span>

#include "ir/core/expr.h"
#include "runtime/io/arrow/abi.h"

namespace spotweld::arrow {

/// Takes the stream over, and reads it now.
ir::Expr import_stream(ArrowArrayStream* stream, const std::optional<Type>& element);

/// Takes the stream over. The first evaluation that needs it reads it, and spills what memory should not
/// hold.
ir::Expr defer_stream(ArrowArrayStream* stream, const std::optional<Type>& element);

/// Whether they are columns of one such stream, and so have one length.
bool are_of_one_stream(std::span<const ir::Expr> columns);

}  // namespace spotweld::arrow
