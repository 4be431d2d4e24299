#pragma once

// A group may hold a copy of the metadata of everything in it, which zarr-python trusts over the originals:
// ".zmetadata" in version 2, and the member "consolidated_metadata" in version 3.

#include <filesystem>

namespace spotweld::formats::zarr {

/// Brings the copies that the groups around it hold of the array or group at `path`, which is absolute, up to
/// date. Consolidated metadata that is damaged, or lacks a group on the way, is removed.
void update_consolidated(const std::filesystem::path& path);

}  // namespace spotweld::formats::zarr
