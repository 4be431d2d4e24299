#pragma once

#include "ir/core/expr.h"

namespace spotweld::ir {

/// The type of `node`, given the types of its children. Throws a type error if they do not fit.
Type infer_type(const Node& node);

/// The type of the elements. Throws a type error about `operation` and `role` unless `vector` is one.
const Type& element_type(std::string_view operation, std::string_view role, const Expr& vector);

}  // namespace spotweld::ir
