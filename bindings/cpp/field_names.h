#pragma once

// A C++ tuple has no field names and a Hana struct has them, but either can stand for the other.

#include <cstddef>
#include <string_view>

#include <spotweld/value.h>

namespace spotweld::detail {

/// The index of a struct's field. Throws if none has that name.
std::size_t field_named(const Type& structure, std::string_view name);

/// Whether the types are equal, except that a struct in one may lack the names that it has in the other.
bool is_same_but_for_names(const Type& left, const Type& right);

/// `value` as a `type`, if they are the same but for names, and otherwise as it is.
Value with_names_of(const Type& type, const Value& value);

/// `whole`, with `item` in place of its payload or of its elements' payload. Throws unless they are stored
/// alike.
Type relabelled(const Type& whole, const Type& item);

}  // namespace spotweld::detail
