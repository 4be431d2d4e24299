// Values as text: ISO 8601 for times, and plain digits for decimals.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ir/data/value.h"

namespace spotweld::ir::ops {

/// A string, a scalar or a logical value as text that `parse_value` reads back. A time with a zone is in UTC.
std::string format_value(const Value& value, const Type& type);

/// The value of `type` that `text` spells. Throws unless there is one that loses nothing. Floats round.
Value parse_value(std::string_view text, const Type& type);

/// The least decimal that holds the number `text`, if it is one and 38 digits suffice.
std::optional<Type> decimal_type_of(std::string_view text);

}  // namespace spotweld::ir::ops
