#pragma once

// What the Python package needs beyond the interface, of which this is no part.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <spotweld/lazy.h>
#include <spotweld/operands.h>

namespace spotweld::detail {

/// Applies a function of single values, in IR text, to each position of those operands that are arrays. A
/// null gives null, unless the function has a nullable parameter.
SPOTWELD_API AnyLazy apply_to_each(std::string_view function, const std::vector<AnyLazy>& operands);

/// The inverse of `apply_text`.
struct AsText {
  std::string function;  ///< It takes the parameters, and then the data.
  std::vector<AnyLazy> data;
};
SPOTWELD_API AsText as_text(const AnyLazy& body, const std::vector<AnyLazy>& parameters);

/// The data that `lazy` holds, if it has nothing to compute.
SPOTWELD_API std::optional<Value> held_data(const AnyLazy& lazy);

/// The same numbers, which are then an input of their own, whatever else lies at their address.
SPOTWELD_API Value with_tag(const Value& numbers, std::uintptr_t tag);
/// 0 if it has none.
SPOTWELD_API std::uintptr_t tag_of(const Value& data);

/// The length of a vector, if that is known without computing anything.
SPOTWELD_API std::optional<std::int64_t> known_length(const AnyLazy& vector);

/// Whether a graph has an input with that origin, at any depth of its type.
SPOTWELD_API bool reads_origin(const AnyLazy& graph, std::string_view origin);

/// `value`, with that origin on each of its nullable floats.
SPOTWELD_API Value with_origin_on_floats(const Value& value, const std::string& origin);

/// The least decimal type that holds each of `numbers`. Throws if one is none, or has too many digits.
SPOTWELD_API Type decimal_type_of(const std::vector<std::string_view>& numbers);

/// As `cast`, field by field and element by element, but a value that would be rounded is an error.
SPOTWELD_API AnyLazy cast_exactly(const Type& type, const AnyLazy& operand);

/// An argument called `name`, or each of its elements, as `wanted`, where one of the two types is logical.
/// Types with nothing in common are an error, and so are a lost fraction and a value that would be rounded.
SPOTWELD_API AnyLazy convert_argument(std::string_view name, const AnyLazy& argument, const Type& wanted);

/// A logical type's name in IR text, such as "decimal", and that of its unit of time.
SPOTWELD_API std::string_view kind_name(const Type& logical);
SPOTWELD_API std::string_view unit_name(const Type& logical);

/// The operands in their common type, of which one at least is logical.
SPOTWELD_API std::vector<AnyLazy> unify(const std::vector<Argument>& operands);

/// Whether any of the data in a graph may lie in `memory`.
SPOTWELD_API bool may_read(const AnyLazy& graph, std::span<const std::byte> memory);

/// The same data, of which no later result on the host is a view, and so may be written to.
SPOTWELD_API Value as_input(const Value& result);

}  // namespace spotweld::detail
