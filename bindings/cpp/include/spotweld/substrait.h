#pragma once

// A query engine's plans and expressions, as Substrait's binary protobuf. docs/substrait.md says what is
// read.
//
// Whatever Spotweld lacks is an `unsupported` error that names it, before anything runs. A table is a vector
// of structs, such as `from_arrow` gives, whose columns are found by name and converted by value.

#include <map>
#include <string>
#include <string_view>

#include <spotweld/context.h>

namespace spotweld {

/// The rows of a `Plan`, as a table. `tables` has each one that the plan names.
[[nodiscard]] SPOTWELD_API AnyLazy from_substrait(std::string_view plan,
                                                  const std::map<std::string, AnyLazy>& tables);

/// A table with a column for each expression of an `ExtendedExpression`, and a row for each row of `table`.
/// Of measures, it has one row.
[[nodiscard]] SPOTWELD_API AnyLazy apply_substrait(std::string_view expressions, const AnyLazy& table);

/// The same as a program, with a parameter for each column that is read. It is ready for `BatchProgram`.
[[nodiscard]] SPOTWELD_API Program compile_substrait(std::string_view expressions,
                                                     const Context& context = default_context());

}  // namespace spotweld
