#pragma once

// Writing AnnData's encodings. <spotweld/anndata.h> has the contracts.

#include "runtime/jobs/anndata/containers/hierarchy.h"
#include "runtime/jobs/anndata/element.h"

namespace spotweld::jobs::anndata {

/// Whether the end of the path asks for HDF5. Throws unless it asks for that or for zarr.
bool names_hdf5(const std::filesystem::path& path);

void write(const Destination& destination, const Element& root, runtime::Engine& engine);

}  // namespace spotweld::jobs::anndata
