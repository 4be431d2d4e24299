#pragma once

// New files and folders take after their array or group, and not after the writer's umask and group, so that
// those who share a store keep their access, and nobody else gains any.

#include <filesystem>
#include <optional>

#include <sys/stat.h>

namespace spotweld::io::zarr {

/// The permissions for a new file in the array or the group `node`, which are those of its metadata file.
std::optional<struct stat> model_for_files(const std::filesystem::path& node);
/// Makes `folder` with the permissions of the folder `node`. If it gives false, `errno` says why.
bool make_folder_like(const std::filesystem::path& node, const std::filesystem::path& folder);
/// Lets whoever may write to the folder `array` lock it, by the lock file that `descriptor` has open.
void share_lock_file(const std::filesystem::path& array, int descriptor);

/// Gives `built`, and all that is in it, the permissions of their namesakes in `old`. What has no namesake
/// takes after `old` itself, or after its metadata file.
void carry_permissions(const std::filesystem::path& old, const std::filesystem::path& built);
/// The same for a new member of `group`, which has no namesakes.
void take_after_group(const std::filesystem::path& group, const std::filesystem::path& built);

}  // namespace spotweld::io::zarr
