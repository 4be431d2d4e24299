#pragma once

#include "runtime/memory/memory.h"
#include "tests/differential/sample.h"

namespace spotweld::testing {

/// The sample's arguments with each vector in short blocks of a store, or on disk as a stream's batches are.
std::vector<ir::Value> stored_arguments(const Sample& sample, const runtime::Memory& memory,
                                        std::uint64_t seed);

}  // namespace spotweld::testing
