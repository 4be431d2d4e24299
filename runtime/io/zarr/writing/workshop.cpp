#include "runtime/io/zarr/writing/workshop.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>

#include "runtime/io/zarr/store/byte_lock.h"
#include "runtime/io/zarr/store/node.h"
#include "runtime/system/file_error.h"

namespace spotweld::io::zarr {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = ".spotweld-store-";
constexpr const char* kLockName = "lock";
// Where the old folder is while nothing has taken its place. It is then the only copy, and is never removed.
constexpr const char* kDisplacedName = "displaced";

std::shared_ptr<ByteLock> try_lock(const fs::path& file, int flags) {
  auto lock = std::make_shared<ByteLock>(
      Descriptor(::open(file.c_str(), flags | O_RDWR | O_CLOEXEC | O_NOFOLLOW, 0600)));
  return lock->try_lock(0, Hold::exclusive) == ByteLock::Outcome::taken ? lock : nullptr;
}

// The contents are renamed first, so that a forked child that still reads them finds them gone, rather than
// some chunks absent.
void demolish(const fs::path& workshop) {
  std::error_code ignored;
  if (fs::exists(workshop / kDisplacedName, ignored)) return;
  fs::rename(workshop / "contents", workshop / "gone", ignored);
  fs::remove_all(workshop / "gone", ignored);
  fs::remove_all(workshop, ignored);
}

}  // namespace

// It is made beside the target and then moved, which proves that its contents can be moved back.
Workshop::Workshop(const fs::path& target) {
  std::error_code ignored;
  fs::path folder = target.parent_path();
  while (!fs::exists(folder, ignored) && folder.has_relative_path()) folder = folder.parent_path();
  std::string name = folder / (std::string(kPrefix) + "XXXXXX");
  if (::mkdtemp(name.data()) == nullptr) fail_from_errno(target, "create");
  path_ = name;
  try {
    set_up(target);
  } catch (...) {
    demolish(path_);
    throw;
  }
}

void Workshop::set_up(const fs::path& target) {
  fs::path outermost = path_;
  while (outermost.has_relative_path() && has_metadata(outermost.parent_path()))
    outermost = outermost.parent_path();
  const fs::path outside = outermost.parent_path() / path_.filename();
  if (outside != path_ && std::rename(path_.c_str(), outside.c_str()) == 0) path_ = outside;
  if (::mkdir(contents().c_str(), 0777) != 0) fail_from_errno(target, "create");
  // The file gets its name only once it is locked. With no such file, a workshop is never swept.
  const std::shared_ptr<ByteLock> lock = try_lock(path_ / "unlocked", O_CREAT);
  if (!lock) return;
  std::rename((path_ / "unlocked").c_str(), (path_ / kLockName).c_str());
  lock->park();
  lock_ = lock;
}

Workshop::~Workshop() {
  if (runtime::fork_count() != forks_) return;
  lock_.reset();  // NFS cannot remove a file that is open.
  demolish(path_);
}

void Workshop::move_to(const fs::path& target, bool displaces) const {
  const fs::path built = contents();
  if (!displaces) {
    if (std::rename(built.c_str(), target.c_str()) != 0) fail_from_errno(target, "create");
    return;
  }
  // Where the file system can swap the two, the target is never absent.
  if (::renameat2(AT_FDCWD, built.c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE) == 0) return;
  const fs::path displaced = path_ / kDisplacedName;
  if (std::rename(target.c_str(), displaced.c_str()) != 0) fail_from_errno(target, "replace");
  if (std::rename(built.c_str(), target.c_str()) == 0) {
    std::rename(displaced.c_str(), built.c_str());
    return;
  }
  const int cause = errno;
  const bool is_back = std::rename(displaced.c_str(), target.c_str()) == 0;
  errno = cause;
  fail_from_errno(target, is_back ? "replace" : "replace it, and it is now at " + displaced.string());
}

void Workshop::sweep() const {
  std::error_code error;
  for (fs::directory_iterator entry(path_.parent_path(), error); !error && entry != end(entry);
       entry.increment(error)) {
    const fs::path& other = entry->path();
    if (!other.filename().native().starts_with(kPrefix)) continue;
    struct stat status{};
    const bool is_mine =
        ::lstat(other.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == ::geteuid();
    const bool is_abandoned = is_mine && try_lock(other / kLockName, 0) != nullptr;
    if (is_abandoned) demolish(other);
  }
}

}  // namespace spotweld::io::zarr
