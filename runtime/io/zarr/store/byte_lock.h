#pragma once

#include <cstdint>
#include <string>

#include "runtime/io/zarr/store/lock.h"
#include "runtime/system/descriptor.h"
#include "runtime/system/fork.h"

namespace spotweld::io::zarr {

/// A lock on one byte of a file, which need not have so many. The lock belongs to its own opening of the
/// file, and not to the process, so that it also works between threads.
class ByteLock {
 public:
  enum class Outcome : std::uint8_t { taken, busy, failed };

  /// For an exclusive lock, the file must be open for writing.
  explicit ByteLock(Descriptor file) : file_(std::move(file)) {}
  ~ByteLock();

  /// Does not wait. If it fails, `errno` says why.
  [[nodiscard]] Outcome try_lock(std::int64_t byte, Hold hold) const;
  /// Waits while the byte is busy. If it gives false, `errno` says why. `guarded` is for errors.
  [[nodiscard]] bool lock(std::int64_t byte, Hold hold, const std::filesystem::path& guarded) const;
  /// Keeps the lock but frees its descriptor, since lazy reads may hold more locks than a process may have
  /// open files. It must be the last call.
  void park();

 private:
  Descriptor file_;
  void* mapping_ = nullptr;  ///< Keeps the file open once the lock is parked.
  std::uint32_t forks_ = runtime::fork_count();
};

}  // namespace spotweld::io::zarr
