// Times as ISO 8601 writes them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ir/data/value.h"

namespace spotweld::ir::ops {

/// Such as 2024-02-29, 12:30:00.250, 2024-02-29T12:30:00Z, PT1.5S or P1M2DT3S.
std::string format_time(const Value& value, const Type& type);

/// Gives nothing unless `text` is exactly a value of the temporal `type`. A space may stand for the T, and a
/// timestamp has an offset if and only if its type has a zone.
std::optional<Value> parse_time(std::string_view text, const Type& type);

}  // namespace spotweld::ir::ops
