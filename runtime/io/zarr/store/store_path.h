#pragma once

// What the path of a store may be.

#include <filesystem>
#include <vector>

namespace spotweld::io::zarr {

/// Throws if `path` is a URL, which would otherwise be taken for a folder such as "http:".
void refuse_url(const std::filesystem::path& path);
/// Throws if the name of `folder`, which is to be made, is that of a file of another format.
void refuse_file_name(const std::filesystem::path& folder);

/// Absolute, with no links, and no slash at its end. It need not exist.
std::filesystem::path real_path(const std::filesystem::path& path);
/// The absolute, normal paths that `path` turns into as its links are followed one by one, ending with the
/// real one. Each may make it a member of other groups.
std::vector<std::filesystem::path> paths_to(const std::filesystem::path& path);
/// Whether `path` is `folder` or lies in it. Both are real paths.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace spotweld::io::zarr
