#pragma once

// SQL's rules for numbers, which `ParseOptions::has_sql_numbers` asks for.

#include <optional>
#include <string_view>

#include "ir/core/expr.h"

namespace spotweld::ir::text {

/// A literal with no suffix, in the type `other` if that is a number of its own sort that holds it.
Expr adapted_literal(Scalar number, const Type& other);

/// Converts two numbers of different types to the narrowest type that takes both. Other values stay.
void promote(Expr& left, Expr& right);

/// The operation `name` in a form that fails on overflow, if it would wrap for these values.
std::optional<Expr> without_wrapping(std::string_view name, const Exprs& values);

}  // namespace spotweld::ir::text
