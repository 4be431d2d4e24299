#pragma once

#include <string>

#include "ir/core/expr.h"
#include "runtime/io/arrow/field.h"

namespace spotweld::arrow {

/// `element` as a `Writing` of `field` takes it: converted by value, and in Arrow's words. It is `element`
/// itself where nothing changes, and a value that would be rounded is an error. Throws if such types do not
/// convert.
ir::Expr encode(const ir::Expr& element, const Field& field, const std::string& parent = "");

/// Throws unless the children of a struct's `field` suit the fields of `type`, in order.
void check_children(const Field& field, const Type& type, const std::string& place);

/// What errors call a field of a result.
std::string place_in_result(const Field& field, const std::string& parent);

}  // namespace spotweld::arrow
