#pragma once

#include "runtime/io/arrow/reading.h"

namespace spotweld::arrow {

/// The value, without labels, of the element that is `stored` at `position`. It reads both many times, and
/// checks whatever points into a table.
ir::Expr decode(const Reader& reader, const Reading& reading, const ir::Expr& position,
                const ir::Expr& stored);

}  // namespace spotweld::arrow
