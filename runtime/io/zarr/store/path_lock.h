#pragma once

#include <filesystem>

#include "runtime/io/zarr/store/lock.h"

namespace spotweld::io::zarr {

/// Waits for a lock on the file or folder that is at `path` when the wait ends. It needs no lock file, which
/// zarr-python would warn of in a group. Null if there is nothing there that can be locked.
Lock lock_path(const std::filesystem::path& path, Hold hold);

/// Locks `folder`, and shares the locks of the groups around it. Writers share a folder's lock, and whoever
/// replaces the folder holds it alone.
Lock lock_folder(const std::filesystem::path& folder, Hold hold);

}  // namespace spotweld::io::zarr
