#pragma once

#include <vector>

#include "ir/data/value.h"

namespace spotweld::ir {

// Moving between vectors and single values, slowly. For the interpreter, and for small arguments.

Vector make_vector(const Type& element, const std::vector<Value>& values);
std::vector<Value> elements_of(const Vector& vector);

/// `value` with a copy in place of each vector that cannot be handed out as it is.
Value copy_to_result(const Value& value, const Type& type);

}  // namespace spotweld::ir
