#pragma once

// Waiting until what was written would survive a power cut. A file's name is safe only once the folder that
// holds the name has been synced too.

#include <filesystem>
#include <string>
#include <vector>

namespace spotweld::io {

/// `name` is for errors.
void sync_descriptor(int descriptor, const std::string& name);
/// Has the disk start on a file's contents, so that a later sync waits less.
void start_writeback(int descriptor);

/// Syncs files and folders as one group, which costs far less than syncing each in turn.
void sync_paths(const std::vector<std::filesystem::path>& paths);
/// Syncs a folder and all that is in it.
void sync_tree(const std::filesystem::path& folder);
/// Syncs the folder that holds the name `path`.
void sync_name(const std::filesystem::path& path);

}  // namespace spotweld::io
