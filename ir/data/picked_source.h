#pragma once

#include "ir/data/source.h"

namespace spotweld::ir {

/// Ranges of a column that lies in a source, end to end. Range i starts at `starts[i]` in the column,
/// and at `offsets[i]` in the result. Both are packed, aligned i64 on the host, and there is one more offset.
/// A read opens only the blocks that it needs, each once.
Vector pick_ranges(const Column& column, const Chunk& starts, const Chunk& offsets);

}  // namespace spotweld::ir
