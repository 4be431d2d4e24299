#pragma once

#include <string_view>

#include "ir/core/expr.h"

namespace spotweld::ir {

/// Reads and verifies a program: a function with typed parameters, or an expression, which takes none.
/// Some operations put tables in it, as inputs, which `lift_inputs` makes parameters of.
Lambda parse(std::string_view source);

}  // namespace spotweld::ir
