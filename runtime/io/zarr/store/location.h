#pragma once

// A path may name a folder, lead through a zip file, as "cells.zarr.zip/X" does, or be a URL. Only a folder
// can be written to.

#include <filesystem>
#include <memory>

#include "runtime/io/zarr/store/store.h"

namespace spotweld::io::zarr {

bool is_url(const std::filesystem::path& path);
/// Whether `path` is no URL, and neither is a file nor leads through one. It need not exist.
bool is_folder(const std::filesystem::path& path);
/// Whether `path` is a URL, or a folder or a zip file that has the metadata of an array or a group.
bool is_zarr(const std::filesystem::path& path);
/// The same place, by a path that outlasts a change of the working folder.
std::filesystem::path lasting_path(const std::filesystem::path& path);

/// There need be no array or group at `path`.
std::shared_ptr<const Store> open_store(const std::filesystem::path& path);
/// A server's metadata is remembered for a few seconds. After this, that of `path` is fetched anew.
void forget_metadata(const std::filesystem::path& path);
/// The same for a group whose members are all about to be opened. Theirs is fetched now, many files at once.
void refresh_metadata(const std::filesystem::path& group);
/// Throws unless `path` is a folder's.
void refuse_read_only(const std::filesystem::path& path);

}  // namespace spotweld::io::zarr
