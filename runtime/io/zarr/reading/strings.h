#pragma once

#include <string>
#include <vector>

#include "ir/data/source.h"
#include "runtime/io/zarr/metadata/metadata.h"
#include "runtime/io/zarr/reading/selection.h"

namespace spotweld::io::zarr {

/// The text of one field in a region, in C order, as UTF-8 with no padding.
std::vector<std::string> read_strings(const Array& array, const Field& field, const Region& region,
                                      const ir::RunTasks& run);

}  // namespace spotweld::io::zarr
