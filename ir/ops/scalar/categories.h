// Ordered categories, which are stored as their positions.
#pragma once

#include <optional>

#include "ir/core/build.h"
#include "ir/data/value.h"

namespace spotweld::ir::ops {

/// As `Type::category`, with each text in the form that `format_value` gives. Throws if one is no such value.
Type category_type(std::vector<std::string> categories, const Type& values);

/// The values of a category type, in their order.
Vector categories_of(const Type& type);

/// The value that a category stands for.
Expr category_value(const Expr& category);

/// The i64 position of `value` among the categories of `type`, or -1. It has the type of their values.
Expr category_position(const Expr& value, const Type& type);

}  // namespace spotweld::ir::ops
