#include "runtime/io/files/output_folder.h"

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/system/file_error.h"
#include "runtime/system/sync.h"
#include "runtime/system/temporary_name.h"

namespace spotweld::io {
namespace {

namespace fs = std::filesystem;

/// That of `folder`, with all that its owner needs to fill it or remove it.
mode_t mode_like(const fs::path& folder, mode_t if_absent) {
  struct stat status{};
  return ::stat(folder.c_str(), &status) == 0 ? (status.st_mode & 0777) | 0700 : if_absent;
}

}  // namespace

OutputFolder::OutputFolder(fs::path target, fs::path model)
    : target_(std::move(target)), model_(std::move(model)), temporary_(temporary_beside(target_)) {
  const mode_t mode = mode_like(target_, 0777) & mode_like(model_, 0700);
  if (::mkdir(temporary_.c_str(), mode) != 0) fail_from_errno(target_, "create");
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove_all(temporary_, ignored);
}

void OutputFolder::make_folders(const fs::path& name) const {
  const fs::path path = temporary_ / name;
  if (name.empty() || ::access(path.c_str(), F_OK) == 0) return;
  make_folders(name.parent_path());
  // Another thread may have made it meanwhile.
  if (::mkdir(path.c_str(), mode_like(model_ / name, 0700)) != 0 && errno != EEXIST)
    fail_from_errno(target_ / name, "create");
}

void OutputFolder::add(const fs::path& name, fs::perms permissions,
                       const std::function<void(const Write&)>& fill) const {
  const fs::path path = temporary_ / name;
  const fs::path shown = target_ / name;
  make_folders(name.parent_path());
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                static_cast<mode_t>(permissions & fs::perms::all));
  if (descriptor < 0) fail_from_errno(shown, "create");
  const auto close = [](std::FILE* file) { std::fclose(file); };
  std::unique_ptr<std::FILE, decltype(close)> file(::fdopen(descriptor, "wb"), close);
  if (!file) {
    ::close(descriptor);
    fail_from_errno(shown, "create");
  }
  fill([&](std::string_view bytes) {
    if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) < bytes.size())
      fail_from_errno(shown, "write");
  });
  if (std::fclose(file.release()) != 0) fail_from_errno(shown, "write");
}

void OutputFolder::commit() {
  // Otherwise a power cut could leave the new name on files whose data never reached the disk.
  sync_tree(temporary_);
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail_from_errno(target_, "write");
  temporary_.clear();
  sync_name(target_);
}

}  // namespace spotweld::io
