#pragma once

// From the functions that C++ traces to those that the IR takes.

#include <string_view>

#include <spotweld/sequences.h>

#include "ir/core/build.h"

namespace spotweld::detail {

/// It refers to `function`.
ir::UnaryFunction untyped(const Traced& function);

/// `combiner`, for values of `type`. Throws in the name of `operation`.
ir::Combiner untyped(std::string_view operation, const AnyCombiner& combiner, const Type& type);

}  // namespace spotweld::detail
