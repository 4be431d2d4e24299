#pragma once

// The filters of a chunked dataset, which run on our threads. Failures are `Fault`s.

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/io/hdf5/library.h"
#include "runtime/io/zarr/reading/workspace.h"

namespace spotweld::io::hdf5 {

enum class Filter : std::uint8_t { shuffle, gzip, lzf };
/// In the order of encoding.
using Filters = std::vector<Filter>;

/// Those in a dataset's creation properties. Any other is refused by name. The library can then read the
/// dataset too. The caller holds its lock.
Filters filters_of(hid_t properties);

/// Fills `to` with what lies from `begin` on in a chunk of `size` bytes, whose items are `width` bytes wide.
/// `stored` lies in the workspace's buffer of that name.
void decode_chunk(const Filters& filters, std::int64_t width, zarr::Bytes stored, std::size_t size,
                  std::size_t begin, std::span<std::byte> to, zarr::Workspace& workspace);

/// Shuffle and then gzip. The result lasts until the workspace is next used.
zarr::Bytes encode_chunk(int level, std::int64_t width, zarr::Bytes chunk, zarr::Workspace& workspace);

}  // namespace spotweld::io::hdf5
