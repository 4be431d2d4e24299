#pragma once

#include <filesystem>

namespace spotweld::io::zarr {

/// Readies the folder `built` to replace `old`, an array, a group or an empty folder, and changes nothing in
/// `old`. `built` gains the files that are no part of `old` or its members, and takes on its permissions.
/// Throws if such a file would become a part of `built`.
void carry_over(const std::filesystem::path& old, const std::filesystem::path& built);

}  // namespace spotweld::io::zarr
