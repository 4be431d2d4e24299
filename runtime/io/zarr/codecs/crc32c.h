#pragma once

#include <array>

#include "runtime/io/zarr/store/store.h"

namespace spotweld::io::zarr {

/// Castagnoli's checksum, as zarr stores it: little-endian.
std::array<std::byte, 4> crc32c(Bytes bytes);

}  // namespace spotweld::io::zarr
