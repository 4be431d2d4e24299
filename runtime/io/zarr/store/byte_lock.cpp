#include "runtime/io/zarr/store/byte_lock.h"

#include <atomic>
#include <cerrno>

#include <fcntl.h>
#include <sys/mman.h>

namespace spotweld::io::zarr {
namespace {

// Half of the mappings that Linux gives a process by default. Allocating and compiling need the rest.
constexpr int kMostParked = 1 << 15;
std::atomic<int> parked_count = 0;

}  // namespace

ByteLock::Outcome ByteLock::try_lock(std::int64_t byte, Hold hold) const {
  if (!file_.is_open()) return Outcome::failed;
  struct flock range{};
  range.l_type = hold == Hold::shared ? F_RDLCK : F_WRLCK;
  range.l_start = byte;
  range.l_len = 1;
  if (::fcntl(file_.number(), F_OFD_SETLK, &range) == 0) return Outcome::taken;
  return errno == EAGAIN || errno == EACCES || errno == EINTR ? Outcome::busy : Outcome::failed;
}

bool ByteLock::lock(std::int64_t byte, Hold hold, const std::filesystem::path& guarded) const {
  Outcome outcome = Outcome::busy;
  wait_for(guarded, [&] {
    outcome = try_lock(byte, hold);
    return outcome != Outcome::busy;
  });
  return outcome == Outcome::taken;
}

// A lock lasts until the last reference to its opening goes, and a mapping is one. No child inherits it.
void ByteLock::park() {
  if (parked_count >= kMostParked) return;
  void* const mapping = ::mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE, file_.number(), 0);
  if (mapping == MAP_FAILED) return;
  ::madvise(mapping, 1, MADV_DONTFORK);
  ++parked_count;
  mapping_ = mapping;
  ::close(file_.release());
}

// A forked child shares the lock. So closing the file is not enough, and the child must not unlock it.
ByteLock::~ByteLock() {
  if (mapping_ != nullptr) --parked_count;
  if (runtime::fork_count() != forks_) return;
  if (mapping_ != nullptr) ::munmap(mapping_, 1);
  if (!file_.is_open()) return;
  struct flock all{};
  all.l_type = F_UNLCK;
  ::fcntl(file_.number(), F_OFD_SETLK, &all);
}

}  // namespace spotweld::io::zarr
