#include "runtime/io/zarr/store/ownership.h"

#include <system_error>

#include <fcntl.h>

#include "runtime/io/zarr/store/folder_store.h"
#include "runtime/system/descriptor.h"
#include "runtime/system/file_error.h"
#include "runtime/system/permissions.h"

namespace spotweld::io::zarr {
namespace {

namespace fs = std::filesystem;

using Model = std::optional<struct stat>;

Model status_of(const fs::path& path, bool is_folder) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || S_ISDIR(status.st_mode) != is_folder) return std::nullopt;
  if (is_folder) status.st_mode |= S_IRWXU;
  return status;
}

Model as_writable_file(Model model) {
  if (model) model->st_mode = S_IFREG | (model->st_mode & 0666) | S_IRUSR | S_IWUSR;
  return model;
}

void give(const Model& model, const fs::path& path) {
  if (!model) return;
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW));
  if (!file.is_open()) return;
  inherit_permissions(file.number(), *model);
  if (path.filename() == kLockKey) share_lock_file(path.parent_path(), file.number());
}

// Folders come before what is in them, so a lock file takes after its folder's new permissions.
void apply_to_tree(const fs::path& node, const fs::path& built, bool has_namesakes) {
  const Model folders = status_of(node, true);
  const Model files = model_for_files(node);
  give(folders, built);
  std::error_code error;
  for (fs::recursive_directory_iterator entry(built, error); !error && entry != end(entry);
       entry.increment(error)) {
    const fs::path& path = entry->path();
    struct stat status{};
    if (::lstat(path.c_str(), &status) != 0) fail_from_errno(path, "open");
    const bool is_folder = S_ISDIR(status.st_mode);
    // A file that was linked is the old file itself.
    if (!is_folder && (!S_ISREG(status.st_mode) || status.st_nlink > 1)) continue;
    Model model = has_namesakes ? status_of(node / path.lexically_relative(built), is_folder) : Model();
    if (!model && files) model = is_folder ? folders : files;
    give(model, path);
  }
  if (error) fail(built, "cannot list: " + error.message(), ErrorCode::io);
}

}  // namespace

Model model_for_files(const fs::path& node) {
  for (const char* key : kNodeKeys) {
    if (const Model model = status_of(node / key, false)) return as_writable_file(model);
  }
  return std::nullopt;
}

bool make_folder_like(const fs::path& node, const fs::path& folder) {
  const Model model = status_of(node, true);
  if (::mkdir(folder.c_str(), model ? model->st_mode & 0777 : 0777) != 0) return false;
  give(model, folder);
  return true;
}

// The folder may have been shared since the file was made. A file with another name is not only the array's.
void share_lock_file(const fs::path& array, int descriptor) {
  const Model model = as_writable_file(status_of(array, true));
  struct stat status{};
  if (!model || ::fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) || status.st_nlink != 1) return;
  const bool is_new = status.st_size == 0;
  const bool shuts_out_writer = (model->st_mode & ~status.st_mode & 0222) != 0 ||
                                status.st_uid != model->st_uid ||
                                ((model->st_mode & S_IWGRP) != 0 && status.st_gid != model->st_gid);
  if (is_new || shuts_out_writer) inherit_permissions(descriptor, *model);
}

void carry_permissions(const fs::path& old, const fs::path& built) { apply_to_tree(old, built, true); }

void take_after_group(const fs::path& group, const fs::path& built) { apply_to_tree(group, built, false); }

}  // namespace spotweld::io::zarr
