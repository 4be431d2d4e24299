#pragma once

// Substrait's two kinds of input, as lazy graphs.

#include <map>
#include <string>
#include <string_view>

#include "ir/core/expr.h"

namespace spotweld::substrait {

/// The rows of a Plan, as a vector of structs.
ir::Expr read_plan(std::string_view bytes, std::map<std::string, ir::Expr> tables);

/// A vector with a struct of an ExtendedExpression's values for each row of `table`, or of its measures for
/// all.
ir::Expr read_extended_expression(std::string_view bytes, const ir::Expr& table);

/// The same as a function that takes a vector for each column that is read.
ir::Lambda extended_expression_as_function(std::string_view bytes);

}  // namespace spotweld::substrait
