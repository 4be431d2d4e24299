#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "bindings/substrait/declarations.h"
#include "bindings/substrait/typed.h"

namespace spotweld::substrait {

/// A Literal, as an input of the graph. So plans that differ only in their literals share their code.
Typed read_literal(const Encoded& literal, const Declarations& declarations);

/// Rows that are each a list of Literals, as a vector of structs with fields of those `types`.
ir::Expr read_literal_rows(const Encoded& place, const std::vector<std::vector<Encoded>>& rows,
                           const std::vector<Type>& types, const Declarations& declarations);

/// The value of a literal that is an integer, or a string. Nothing for any other expression.
std::optional<std::int64_t> known_integer(const ir::Expr& value);
std::optional<std::string> known_text(const ir::Expr& value);
bool is_known_null(const ir::Expr& value);

/// Whether a Literal is a null in place of a lambda.
bool is_null_function(const Encoded& literal);

}  // namespace spotweld::substrait
