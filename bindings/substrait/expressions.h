#pragma once

// Substrait's Expression.

#include "bindings/substrait/scope.h"

namespace spotweld::substrait {

Typed read_expression(const Encoded& expression, Scope& scope);
std::vector<Typed> read_expressions(const std::vector<Encoded>& expressions, Scope& scope);

/// The same for a filter or a join, with the structure that a planner uses.
ir::ops::Condition read_condition(const Encoded& expression, Scope& scope);

/// A FieldReference.
Typed read_reference(const Encoded& reference, Scope& scope);

/// The Literal, if the expression is one.
std::optional<Encoded> literal_in(const Encoded& expression);
/// The value of an expression that must be an integer literal. Nothing if that is null.
std::optional<std::int64_t> read_count(const Encoded& expression, Reading& reading);

/// Whether an expression is a lambda, or a null in place of one.
bool is_lambda(const Encoded& expression);
/// What an expression that is a lambda gives for these arguments.
ir::Expr read_lambda(const Encoded& expression, const ir::Exprs& arguments, Scope& scope);

/// A list of SortField.
std::vector<ir::ops::SortKey> read_sort_keys(const std::vector<Encoded>& fields, Scope& scope);

}  // namespace spotweld::substrait
