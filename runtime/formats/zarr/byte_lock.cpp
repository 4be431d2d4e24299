#include "runtime/formats/zarr/byte_lock.h"

#include <cerrno>

#include <fcntl.h>

namespace spotweld::formats::zarr {

ByteLock::Outcome ByteLock::try_lock(std::int64_t byte, Hold hold) const {
  if (!file_.is_open()) return Outcome::failed;
  struct flock range{};
  range.l_type = hold == Hold::shared ? F_RDLCK : F_WRLCK;
  range.l_start = byte;
  range.l_len = 1;
  if (::fcntl(file_.number(), F_OFD_SETLK, &range) == 0) return Outcome::taken;
  return errno == EAGAIN || errno == EACCES || errno == EINTR ? Outcome::busy : Outcome::failed;
}

bool ByteLock::lock(std::int64_t byte, Hold hold) const {
  Outcome outcome = Outcome::busy;
  wait_for([&] {
    outcome = try_lock(byte, hold);
    return outcome != Outcome::busy;
  });
  return outcome == Outcome::taken;
}

// A forked child shares the lock. So closing the file is not enough, and the child must not unlock it.
ByteLock::~ByteLock() {
  if (!file_.is_open() || runtime::fork_count() != forks_) return;
  struct flock all{};
  all.l_type = F_UNLCK;
  ::fcntl(file_.number(), F_OFD_SETLK, &all);
}

}  // namespace spotweld::formats::zarr
