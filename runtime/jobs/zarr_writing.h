#pragma once

// Evaluating graphs into zarr arrays.

#include <filesystem>
#include <vector>

#include "ir/ops/scalar/literals.h"
#include "runtime/io/zarr/writing/changes.h"
#include "runtime/jobs/zarr_reading.h"

namespace spotweld::jobs {

zarr::Workers workers_of(const runtime::Engine& engine);

/// The scalars of a vector, packed in the host's memory. They are not copied if they lie so already.
ir::Chunk packed_scalars(const ir::Expr& numbers, runtime::Engine& engine);
zarr::Bytes bytes_in(const ir::Chunk& packed);

/// A flat array as items for the array at `path`, to be evaluated a part at a time. It borrows `engine`.
zarr::Feed feed_of(const std::filesystem::path& path, const ir::Expr& given, runtime::Engine& engine);

/// Stores a flat array in C order, or one value everywhere in the selection.
void write_array(const std::filesystem::path& path, const std::vector<zarr::Subscript>& subscripts,
                 const ir::Expr& values, runtime::Engine& engine);
/// The same for a number of any type, which is converted to the array's.
void write_number(const std::filesystem::path& path, const std::vector<zarr::Subscript>& subscripts,
                  const ir::ops::Constant& number, runtime::Engine& engine);

}  // namespace spotweld::jobs
