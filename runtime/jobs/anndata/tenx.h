#pragma once

// What Cell Ranger writes, as scanpy reads it: cells by genes, with the genes' symbols as their names.

#include <filesystem>
#include <optional>
#include <string>

#include "runtime/jobs/anndata/containers/hierarchy.h"
#include "runtime/jobs/anndata/element.h"

namespace spotweld::jobs::anndata {

/// The column of "var" that holds the genes' ids.
inline constexpr const char* kGeneIds = "gene_ids";

/// The root of an .h5 file of either generation. `sample` is a genome of the first.
Element decode_10x(const StoredNode& file, const std::optional<std::string>& sample, runtime::Engine& engine);

/// The same for a folder, or for a path that goes on with the start of its files' names, as `sample` may too.
Element open_10x_text(const std::filesystem::path& path, const std::optional<std::string>& sample);

}  // namespace spotweld::jobs::anndata
