#include "runtime/io/zarr/store/path_lock.h"

#include <cerrno>
#include <system_error>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "runtime/io/zarr/store/node.h"
#include "runtime/system/descriptor.h"

namespace spotweld::io::zarr {
namespace {

namespace fs = std::filesystem;

// NFS gives an exclusive lock only of a file that is open for writing, which a folder cannot be.
Descriptor open_to_lock(const fs::path& path) {
  if (Descriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK)); file.is_open()) return file;
  return Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

struct LockedFile {
  explicit LockedFile(const fs::path& path) : file(open_to_lock(path)) {}
  // Closing is not enough: a child that another thread forked meanwhile would keep the lock.
  ~LockedFile() { ::flock(file.number(), LOCK_UN); }

  Descriptor file;
};

}  // namespace

Lock lock_path(const fs::path& path, Hold hold) {
  while (true) {
    auto locked = std::make_shared<const LockedFile>(path);
    bool is_held = false;
    wait_for(path, [&] {
      is_held = ::flock(locked->file.number(), (hold == Hold::shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0;
      return is_held || (errno != EWOULDBLOCK && errno != EINTR);
    });
    if (!is_held) return nullptr;
    struct stat held{};
    struct stat named{};
    if (::fstat(locked->file.number(), &held) != 0 || ::stat(path.c_str(), &named) != 0) return nullptr;
    if (held.st_dev == named.st_dev && held.st_ino == named.st_ino) return locked;
  }
}

// Everyone locks from the outside in, so no two wait for each other.
Lock lock_folder(const fs::path& folder, Hold hold) {
  std::error_code ignored;
  const fs::path real = fs::weakly_canonical(folder, ignored);
  auto locks = std::make_shared<std::vector<Lock>>();
  fs::path outer;
  for (const fs::path& step : real.parent_path()) {
    outer /= step;
    if (has_metadata(outer)) locks->push_back(lock_path(outer, Hold::shared));
  }
  locks->push_back(lock_path(real, hold));
  return locks;
}

}  // namespace spotweld::io::zarr
