#pragma once

// What zarr.h and anndata.h share.

#include <optional>

#include <spotweld/zarr.h>

#include "runtime/jobs/zarr_creation.h"

namespace spotweld::detail {

jobs::ChunkEncoding chunk_encoding(std::optional<int> format, ZarrCompressor compressor,
                                   std::optional<int> level);

}  // namespace spotweld::detail
