#pragma once

// Making an HDF5 file in the forms that h5py writes.

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "ir/data/source.h"
#include "runtime/io/hdf5/storage.h"
#include "runtime/io/hdf5/types.h"
#include "runtime/io/zarr/reading/workspace.h"
#include "runtime/system/output_file.h"

namespace spotweld::io::hdf5 {

/// All the items of a dataset, or of one field of it.
struct Column {
  std::string name;  ///< Empty unless it is a field.
  Type type;         ///< A scalar, an f16 or a string.
  Items items;
};

/// A dataset of numbers that grows along its first axis.
struct GrowingDataset {
  Handle id;
  std::string path;
  Extents shape;
  std::int64_t chunk_rows = 0;
  std::int64_t width = 0;
};

/// The file appears whole at `commit`, or not at all. Paths are within it, and a group comes before its
/// members. An attribute is a bool, an integer, a string, or a list of one of those. One thread at a time may
/// use it.
class Writer {
 public:
  /// With a `level`, numbers are shuffled and compressed by gzip.
  Writer(const std::filesystem::path& path, std::optional<int> level);

  /// The empty path is the root.
  void add_group(const std::string& path, const nlohmann::json& attributes);
  /// A dataset that is in memory. With no columns, it has no value.
  void add_items(const std::string& path, const Extents& shape, const std::vector<Column>& columns,
                 const nlohmann::json& attributes);
  /// It starts with no rows. A chunk has all of each other axis.
  GrowingDataset add_numbers(const std::string& path, const Type& type, const Extents& chunk_shape,
                             const nlohmann::json& attributes);
  /// Tasks encode and write the chunks of `rows`. Only the last call may end within a chunk.
  void append(GrowingDataset& dataset, zarr::Bytes rows, const ir::RunTasks& run);

  /// Every `GrowingDataset` must be gone.
  void commit();

 private:
  template <class Work>
  auto naming(const std::string& path, const Work& work) const;
  void write_chunk(const GrowingDataset& dataset, std::int64_t row, zarr::Bytes chunk);

  std::string name_;
  std::optional<int> level_;
  OutputFile output_;
  std::optional<Storage> storage_;
  zarr::Workspaces workspaces_;
};

}  // namespace spotweld::io::hdf5
