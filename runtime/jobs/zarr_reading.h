#pragma once

// Zarr arrays as the inputs of graphs.

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/engine/engine.h"
#include "runtime/io/zarr/store/location.h"
#include "runtime/io/zarr/writing/snapshot.h"

namespace spotweld::jobs {

namespace zarr = io::zarr;

/// For writing. The other paths here may also be URLs, or lead through zip files.
std::shared_ptr<const zarr::FolderStore> store_at(const std::filesystem::path& path);
inline zarr::Array array_at(const std::filesystem::path& path) {
  return zarr::load_array(zarr::open_store(path));
}
/// The path by which errors name a group. Throws unless it is one. A server is asked anew.
std::filesystem::path group_at(const std::filesystem::path& path);

/// The extents of a selection, but for those of the axes that have an index.
zarr::Extents selected_shape(const std::filesystem::path& path,
                             const std::vector<zarr::Subscript>& subscripts);

/// Throws unless the array is structured and has that field, or is not and there is no name.
const zarr::Field& find_field(const zarr::Array& array, const std::optional<std::string>& name);
/// The type of an array's elements, or of one field of them.
Type element_type_of(const zarr::Array& array, const std::optional<std::string>& field);

/// The selected elements as they are now, in C order.
ir::Expr read_array(const std::filesystem::path& path, const std::optional<std::string>& field = std::nullopt,
                    const std::vector<zarr::Subscript>& subscripts = {});

/// The lazy reads of arrays in folders that `graph` is made from.
zarr::Reads reads_in(const ir::Expr& graph);

/// The version of each lazy read of an array. Nothing if a store no longer holds what was read from it.
std::optional<std::vector<zarr::Snapshot::Version>> versions_read(const ir::Expr& graph);
/// Makes the evaluation of `graph` fail unless its reads have those versions.
void require_versions(const ir::Expr& graph, const std::vector<zarr::Snapshot::Version>& versions);

/// `graph` in a form that can be evaluated more than once. That is its result, if it may use up a stream.
ir::Expr repeatable(const ir::Expr& graph, runtime::Engine& engine);

}  // namespace spotweld::jobs
