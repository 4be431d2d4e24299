#include "runtime/system/sync.h"

#include <cerrno>
#include <set>
#include <system_error>

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "runtime/system/descriptor.h"
#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

namespace fs = std::filesystem;

// Each fsync flushes the disk's cache. One syncfs flushes it once, but also waits for other programs' data.
constexpr std::size_t kMostSyncedSingly = 16;

Descriptor open_to_sync(const fs::path& path) {
  return Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

void sync_singly(const fs::path& path) {
  const Descriptor file = open_to_sync(path);
  if (file.is_open()) return sync_descriptor(file.number(), path);
  if (errno != EACCES) fail_from_errno(path, "sync");
  ::sync();  // A folder that may be written and not read cannot be synced by itself.
}

// FUSE reports success without passing the request on to the file system.
bool sync_file_system(const fs::path& path) {
  const Descriptor file = open_to_sync(path);
  struct statfs system{};
  if (!file.is_open() || ::fstatfs(file.number(), &system) != 0 || system.f_type == FUSE_SUPER_MAGIC)
    return false;
  if (::syncfs(file.number()) != 0) fail_from_errno(path, "sync");
  return true;
}

}  // namespace

void sync_descriptor(int descriptor, const std::string& name) {
  // EINVAL means that the file system has nothing to sync.
  if (::fsync(descriptor) != 0 && errno != EINVAL) fail_from_errno(name, "sync");
}

void start_writeback(int descriptor) { ::sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE); }

void sync_paths(const std::vector<fs::path>& paths) {
  if (paths.size() <= kMostSyncedSingly) {
    // The others are written while the first is waited for.
    for (std::size_t i = 1; i < paths.size(); ++i) start_writeback(open_to_sync(paths[i]).number());
    for (const fs::path& path : paths) sync_singly(path);
    return;
  }
  std::set<dev_t> synced;
  for (const fs::path& path : paths) {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0) fail_from_errno(path, "sync");
    if (synced.contains(status.st_dev)) continue;
    if (sync_file_system(path)) {
      synced.insert(status.st_dev);
    } else {
      sync_singly(path);
    }
  }
}

void sync_tree(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error); !error && entry != end(entry);
       entry.increment(error)) {
    std::error_code ignored;
    const fs::file_status status = entry->symlink_status(ignored);
    if (fs::is_regular_file(status) || fs::is_directory(status)) paths.push_back(entry->path());
  }
  if (error) fail(folder, "cannot sync: " + error.message(), ErrorCode::io);
  paths.push_back(folder);
  sync_paths(paths);
}

void sync_name(const fs::path& path) {
  const fs::path named = path.has_filename() ? path : path.parent_path();
  sync_singly(named.has_parent_path() ? named.parent_path() : ".");
}

}  // namespace spotweld::io
