#include "runtime/io/files/stamped_file.h"

#include <chrono>
#include <thread>

#include <fcntl.h>

#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

std::chrono::nanoseconds time_written(const struct stat& status) {
  return std::chrono::seconds(status.st_mtim.tv_sec) + std::chrono::nanoseconds(status.st_mtim.tv_nsec);
}

}  // namespace

StampedFile::StampedFile(const std::filesystem::path& path)
    : name_(path),
      absolute_(std::filesystem::absolute(path)),
      file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (!file_.is_open() || ::fstat(file_.number(), &opened_) != 0) fail_from_errno(name_, "open");
  // Writes within one tick of the kernel's clock get one time, so the tick of the last must be over.
  constexpr std::chrono::milliseconds kLongestTick(10);
  const auto age = std::chrono::system_clock::now().time_since_epoch() - time_written(opened_);
  if (age > -kLongestTick && age < kLongestTick) std::this_thread::sleep_for(kLongestTick - age);
}

void StampedFile::check_unchanged() const {
  struct stat now{};
  compare(::fstat(file_.number(), &now), now);
}

void StampedFile::check_in_place() const {
  struct stat now{};
  compare(::stat(absolute_.c_str(), &now), now);
}

void StampedFile::compare(int result, const struct stat& now) const {
  if (result != 0) fail_from_errno(name_, "read");
  if (now.st_ino != opened_.st_ino || now.st_size != opened_.st_size ||
      time_written(now) != time_written(opened_))
    fail(name_, "the file has changed since it was opened\n  hint: open it again", ErrorCode::io);
}

}  // namespace spotweld::io
