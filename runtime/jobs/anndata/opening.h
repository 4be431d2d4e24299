#pragma once

// Opening whatever a path holds. <spotweld/anndata.h> has the contracts.

#include <filesystem>
#include <optional>
#include <string>

#include "runtime/engine/engine.h"
#include "runtime/jobs/anndata/element.h"

namespace spotweld::jobs::anndata {

struct Opened {
  Element root;
  bool is_10x = false;
};

Opened open(const std::filesystem::path& path, const std::optional<std::string>& sample,
            runtime::Engine& engine);
/// Whether it is an HDF5 file or a zarr store, and so is for `open` and for no reader of matrices.
bool is_hierarchy(const std::filesystem::path& path);

/// A zarr group that holds a sparse matrix.
ir::Expr open_csr(const std::filesystem::path& group);
/// The index of a zarr store's data frame "obs" or "var".
ir::Expr frame_names(const std::filesystem::path& store, const std::string& frame);

}  // namespace spotweld::jobs::anndata
