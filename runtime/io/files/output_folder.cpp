#include "runtime/io/files/output_folder.h"

#include <cerrno>
#include <utility>

#include <sys/stat.h>
#include <unistd.h>

#include "runtime/system/file_error.h"
#include "runtime/system/sync.h"

namespace spotweld::io {
namespace {

namespace fs = std::filesystem;

/// That of `folder`, with all that its owner needs to fill it or remove it.
mode_t mode_like(const fs::path& folder, mode_t if_absent) {
  struct stat status{};
  return ::stat(folder.c_str(), &status) == 0 ? (status.st_mode & 0777) | 0700 : if_absent;
}

fs::path make_folder_beside(const fs::path& target, const fs::path& model) {
  fs::path path = temporary_beside(target);
  if (::mkdir(path.c_str(), mode_like(target, 0777) & mode_like(model, 0700)) != 0)
    fail_from_errno(target, "create");
  return path;
}

}  // namespace

OutputFolder::OutputFolder(fs::path target, fs::path model)
    : target_(std::move(target)), model_(std::move(model)), staged_(make_folder_beside(target_, model_)) {}

void OutputFolder::make_folders(const fs::path& name) const {
  const fs::path path = staged_.path() / name;
  if (name.empty() || ::access(path.c_str(), F_OK) == 0) return;
  make_folders(name.parent_path());
  // Another thread may have made it meanwhile.
  if (::mkdir(path.c_str(), mode_like(model_ / name, 0700)) != 0 && errno != EEXIST)
    fail_from_errno(target_ / name, "create");
}

void OutputFolder::add(const fs::path& name, fs::perms permissions,
                       const std::function<void(const Write&)>& fill) const {
  make_folders(name.parent_path());
  FileWriter file = FileWriter::create(staged_.path() / name, target_ / name,
                                       static_cast<mode_t>(permissions & fs::perms::all));
  fill([&](std::string_view bytes) { file.write(bytes); });
  file.close();
}

void OutputFolder::commit() {
  // Otherwise a power cut could leave the new name on files whose data never reached the disk.
  sync_tree(staged_.path());
  staged_.publish(target_, target_);
  sync_name(target_);
}

}  // namespace spotweld::io
