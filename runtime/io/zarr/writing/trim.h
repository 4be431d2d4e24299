#pragma once

#include <vector>

#include "ir/data/source.h"
#include "runtime/io/zarr/writing/staging.h"

namespace spotweld::io::zarr {

/// Stages the clearing of what lies beyond the array's shape along the axes that `has_excess` marks, so that
/// growing the array would show the fill value there. The caller keeps all other writers out.
void trim(const FolderStore& store, const Array& array, const std::vector<bool>& has_excess, Staging& staging,
          const ir::RunTasks& run);

}  // namespace spotweld::io::zarr
