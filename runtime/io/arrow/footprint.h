#pragma once

#include <cstdint>

#include "runtime/io/arrow/field.h"

namespace spotweld::arrow {

/// About how many bytes an array keeps in memory. It takes arrays that have not been checked, and counts
/// nothing of a malformed one.
std::int64_t footprint(const Field& field, const ArrowArray& array);

}  // namespace spotweld::arrow
