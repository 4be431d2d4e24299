#pragma once

// Placing a dictionary's keys in its index, on all threads.

#include <optional>

#include "runtime/pipeline/indexing.h"

namespace spotweld::runtime::cpu {

/// The slots for `keys`. If they `may_repeat`, two with one hash give nothing.
std::optional<ir::Vector> make_hash_table(Backend& backend, const ir::Vector& keys, const Type& key,
                                          bool may_repeat);

/// The direct table for `keys`, or nothing if two are equal.
std::optional<ir::Vector> make_direct_table(Backend& backend, const ir::Vector& keys, const Type& key,
                                            KeyRange range);

/// The dictionary of `entries` with its index, or nothing if two keys may be equal.
std::optional<ir::Value> index_if_distinct(Backend& backend, const ir::Vector& entries, const Type& key);

}  // namespace spotweld::runtime::cpu
