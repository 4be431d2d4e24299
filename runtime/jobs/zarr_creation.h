#pragma once

// New zarr arrays and groups.

#include <filesystem>
#include <optional>
#include <string>

#include "ir/ops/scalar/literals.h"
#include "runtime/io/zarr/metadata/metadata.h"

namespace spotweld::jobs {

namespace zarr = io::zarr;

/// How an array's chunks are stored. What is absent has its default, except that no compressor means none.
struct ChunkEncoding {
  std::optional<int> format;
  std::optional<zarr::Stage::Kind> compressor;
  std::optional<int> level;
};

/// The fields are those of `ZarrOptions`.
struct NewArray {
  zarr::Extents shape;
  zarr::Extents chunks;
  Type element = ScalarKind::f64;
  ChunkEncoding encoding;
  std::optional<ir::ops::Constant> fill_value;
  zarr::Extents shards;
  bool has_fortran_order = false;
};

/// The metadata of an array that is to be made at `path`. Throws if there can be no such array.
zarr::Node node_for(const std::filesystem::path& path, const NewArray& array);

// These give where it now is, since `path` may lead through what it replaced.

std::filesystem::path create_array(const std::filesystem::path& path, const NewArray& array,
                                   const std::string& attributes, bool overwrites);
std::filesystem::path create_group(const std::filesystem::path& path, std::optional<int> format,
                                   const std::string& attributes, bool overwrites);

}  // namespace spotweld::jobs
