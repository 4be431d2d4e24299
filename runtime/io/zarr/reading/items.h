#pragma once

// The items of a decoded chunk.

#include <span>

#include "runtime/io/zarr/metadata/metadata.h"
#include "runtime/io/zarr/reading/selection.h"

namespace spotweld::io::zarr {

/// Where some items lie, in bytes.
struct Placement {
  std::int64_t offset = 0;
  Extents strides;
};

/// Where a box of a region's points lies in the one chunk that holds it.
Placement place_in_chunk(const Metadata& metadata, const Region& region, const Box& box);

/// Turns packed numbers from their stored form to this machine's, or back, with each bool 0 or 1.
void convert_numbers(const Field& field, std::span<std::byte> numbers);

// These are for an array of plain numbers.

/// Sets every item to the fill value.
void fill_items(const Metadata& metadata, std::span<std::byte> items);
/// Whether a chunk need not be stored, because its absence says the same to every reader.
bool is_all_fill(const Metadata& metadata, Bytes items);

}  // namespace spotweld::io::zarr
