#pragma once

#include "runtime/pipeline/backend.h"

namespace spotweld::runtime {

/// The range of one or more `keys`, if they are integers and it is narrow enough for a direct table.
std::optional<KeyRange> narrow_range(Backend& backend, const ir::Vector& keys, const Type& key);

/// `table` is direct if it has a `range`, and otherwise a hash table.
ir::Value dictionary_of(const ir::Vector& entries, const ir::Vector& table,
                        std::optional<KeyRange> range = std::nullopt);

/// `dictionary` with a direct table if its keys are integers that span a narrow range, and otherwise with a
/// hash table, which it may have already.
ir::Value with_index(Backend& backend, const ir::Value& dictionary, const Type& type);

}  // namespace spotweld::runtime
