#pragma once

// From the arguments that C++ has to those that operations take.

#include <string_view>

#include <spotweld/operations.h>

#include "ir/ops/registry.h"

namespace spotweld::detail {

/// The operation that C, C++ and Python call `name`, which may end in a type in square brackets.
ir::Expr call_spelled(std::string_view name, std::span<const ir::ops::Argument> arguments);

/// `combiner`, for values of `type`. Throws in the name of `operation`.
ir::Combiner untyped(std::string_view operation, const AnyCombiner& combiner, const Type& type);

}  // namespace spotweld::detail
