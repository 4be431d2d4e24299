#pragma once

#include <memory>

#include "ir/data/source.h"
#include "runtime/io/zarr/reading/reader.h"

namespace spotweld::io::zarr {

/// The reader's numbers in C order. A block is a slab of chunks, or once reordered, a chunk.
std::shared_ptr<const ir::Source> source_of(std::shared_ptr<Reader> reader);

/// As `Store::requests_at_once`. It is 0 for a source of any other kind.
int requests_at_once(const ir::Source& source);
/// Has a server asked for scalars that are soon to be read. From then on, nothing else is fetched ahead.
void expect_read(const ir::Source& source, std::int64_t first, std::int64_t count);

}  // namespace spotweld::io::zarr
