#pragma once

// Between a relation's columns and the caller's tables.

#include "bindings/substrait/scope.h"
#include "bindings/substrait/types.h"

namespace spotweld::substrait {

/// Throws unless `table` is a vector of structs with names. `name` says which it is, as in "the table
/// 'orders'".
void expect_table(const ir::Expr& table, std::string_view name);

/// For each column of `schema`, the one of its name among `fields`, which are those of the struct `row`. It
/// is converted by value. One that is absent or does not convert is an error only where it is used.
std::vector<Typed> bind_columns(const NamedTypes& schema, const Type& row, const ir::Exprs& fields,
                                std::string_view table);

/// The columns in their very types, with the names for the fields of any structs in them. The columns' own
/// names are left in `names`.
ir::Exprs named_results(const Encoded& place, const std::vector<Typed>& columns,
                        const std::vector<std::string_view>& given, std::vector<std::string>& names);

}  // namespace spotweld::substrait
