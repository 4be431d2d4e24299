#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/jobs/anndata/containers/hierarchy.h"

namespace spotweld::jobs::anndata {

/// Fills an empty folder with a structured array of one chunk, as scanpy's rankings of genes need. `metadata`
/// is that of an array of bytes with the same shape and codecs.
void write_records(const std::filesystem::path& folder, Json metadata, const std::vector<Items>& fields,
                   const std::string& attributes);

}  // namespace spotweld::jobs::anndata
