#pragma once

#include <memory>

#include "ir/data/source.h"
#include "runtime/io/zarr/reading/reader.h"

namespace spotweld::io::zarr {

/// The reader's numbers in C order. A block is a slab of chunks, or once reordered, a chunk.
std::shared_ptr<const ir::Source> source_of(std::shared_ptr<Reader> reader);

}  // namespace spotweld::io::zarr
