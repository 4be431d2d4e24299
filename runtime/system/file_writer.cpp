#include "runtime/system/file_writer.h"

#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>
#include <utility>

#include <fmt/core.h>
#include <unistd.h>

#include "runtime/system/file_error.h"
#include "runtime/system/permissions.h"

namespace spotweld::io {

namespace fs = std::filesystem;

FileWriter::FileWriter(int descriptor, std::string name, std::string_view action)
    : file_(descriptor), name_(std::move(name)) {
  if (!file_.is_open()) fail_from_errno(name_, action);
}

// mkstemp makes files private, and the umask cannot be read safely among threads to undo that.
FileWriter FileWriter::create(const fs::path& path, std::string name, mode_t mode, int folder) {
  return {::openat(folder, path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode), std::move(name),
          "create"};
}

FileWriter FileWriter::create_like(const fs::path& path, std::string name,
                                   const std::optional<struct stat>& model) {
  FileWriter file = create(path, std::move(name), model ? model->st_mode & 0777 : 0666);
  if (model) inherit_permissions(file.descriptor(), *model);
  return file;
}

void FileWriter::write(std::string_view bytes) {
  constexpr std::size_t kMostPending = std::size_t{1} << 15;
  if (pending_.size() + bytes.size() > kMostPending) flush();
  if (bytes.size() > kMostPending) return write_through(bytes);
  pending_ += bytes;
}

void FileWriter::flush() {
  write_through(pending_);
  pending_.clear();
}

void FileWriter::write_through(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file_.number(), bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_from_errno(name_, "write");
    bytes.remove_prefix(count);
  }
}

std::int64_t FileWriter::seek(std::int64_t offset, int whence) {
  flush();
  const std::int64_t position = ::lseek(file_.number(), offset, whence);
  if (position < 0) fail_from_errno(name_, "write");
  return position;
}

void FileWriter::close() {
  flush();
  if (::close(file_.release()) != 0) fail_from_errno(name_, "write");
}

fs::path temporary_beside(const fs::path& target) {
  std::random_device random;
  return target.parent_path() / fmt::format(".spotweld-{:08x}{:08x}.tmp", random(), random());
}

StagedPath::StagedPath(fs::path path, int folder) : path_(std::move(path)), folder_(folder) {}

StagedPath::~StagedPath() {
  if (path_.empty() || ::unlinkat(folder_, path_.c_str(), 0) == 0 || folder_ != AT_FDCWD) return;
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

bool StagedPath::try_publish(const fs::path& target, const std::string& name) {
  if (::renameat(folder_, path_.c_str(), folder_, target.c_str()) != 0) {
    if (errno == EXDEV) return false;
    fail_from_errno(name, "write");
  }
  release();
  return true;
}

void StagedPath::publish(const fs::path& target, const std::string& name) {
  if (!try_publish(target, name)) fail_from_errno(name, "write");
}

}  // namespace spotweld::io
