#pragma once

#include "runtime/pipeline/backend.h"

namespace spotweld::runtime::cpu {

/// Fills a hash table that is on disk, and still zeros, with the entries that have these `hashes`. If they
/// `may_repeat` and two are equal, it stops and gives false.
bool fill_spilled_table(Backend& backend, const ir::Vector& hashes, const ir::Chunk& table, bool may_repeat);

}  // namespace spotweld::runtime::cpu
