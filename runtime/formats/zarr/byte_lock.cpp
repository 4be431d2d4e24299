#include "runtime/formats/zarr/byte_lock.h"

#include <cerrno>

#include <fcntl.h>

#include "runtime/formats/failure.h"

namespace spotweld::formats::zarr {

ByteLock::ByteLock(const std::string& path, std::int64_t byte, Hold hold)
    : file_(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666)) {
  if (!file_.is_open()) fail_from_errno(path, "lock");
  struct flock range{};
  range.l_type = hold == Hold::shared ? F_RDLCK : F_WRLCK;
  range.l_start = byte;
  range.l_len = 1;
  while (::fcntl(file_.number(), F_OFD_SETLKW, &range) != 0) {
    if (errno != EINTR) fail_from_errno(path, "lock");
  }
}

// Closing is not enough: a child that another thread forked meanwhile would keep the lock.
ByteLock::~ByteLock() {
  struct flock all{};
  all.l_type = F_UNLCK;
  ::fcntl(file_.number(), F_OFD_SETLK, &all);
}

}  // namespace spotweld::formats::zarr
