#pragma once

#include <filesystem>

#include "runtime/engine/engine.h"
#include "runtime/io/matrices/matrix_market.h"

namespace spotweld::jobs::anndata {

/// As `io::open_matrix`, but it also takes the X of an HDF5 file or a zarr store. A 10x file gives features
/// by cells, with the features' ids, as its folder does. It borrows `engine`.
io::OpenMatrix open_matrix(const std::filesystem::path& path, runtime::Engine& engine);

}  // namespace spotweld::jobs::anndata
