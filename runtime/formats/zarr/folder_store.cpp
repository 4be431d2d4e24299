#include "runtime/formats/zarr/folder_store.h"

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "runtime/formats/failure.h"
#include "runtime/formats/zarr/byte_lock.h"
#include "runtime/formats/zarr/path_lock.h"

namespace spotweld::formats::zarr {
namespace {

namespace fs = std::filesystem;

class FolderFile final : public StoredFile {
 public:
  FolderFile(std::string path, Descriptor file) : path_(std::move(path)), file_(std::move(file)) {
    struct stat status{};
    if (::fstat(file_.number(), &status) != 0) fail_from_errno(path_, "read");
    if (!S_ISREG(status.st_mode)) fail(path_, "cannot read: it is not a plain file", ErrorCode::io);
    size_ = status.st_size;
  }

  [[nodiscard]] std::int64_t size() const override { return size_; }

  void read(std::int64_t offset, std::span<std::byte> to) const override {
    while (!to.empty()) {
      const ssize_t count = ::pread(file_.number(), to.data(), to.size(), offset);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) fail_from_errno(path_, "read");
      if (count == 0) fail(path_, "it was cut short while it was being read", ErrorCode::io);
      offset += count;
      to = to.subspan(count);
    }
  }

 private:
  std::string path_;
  Descriptor file_;
  std::int64_t size_ = 0;
};

Descriptor create_temporary(const std::string& path) {
  const auto create = [&] {
    return Descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  };
  if (Descriptor file = create(); file.is_open()) return file;
  if (errno == EEXIST) {
    ::unlink(path.c_str());
  } else {
    std::error_code ignored;
    fs::create_directories(fs::path(path).parent_path(), ignored);
  }
  return create();
}

bool write_and_close(Descriptor file, Bytes contents) {
  while (!contents.empty()) {
    const ssize_t count = ::write(file.number(), contents.data(), contents.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return false;
    contents = contents.subspan(count);
  }
  return ::close(file.release()) == 0;
}

}  // namespace

FolderStore::FolderStore(const fs::path& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error);
  if (error) fail(path, "cannot open: " + error.message(), ErrorCode::io);
  root_ = absolute / "";
}

std::string FolderStore::path_of(std::string_view key) const { return std::string(root_).append(key); }

std::string FolderStore::name(std::string_view key) const {
  return key.empty() ? fs::path(root_).parent_path().string() : path_of(key);
}

std::unique_ptr<StoredFile> FolderStore::open(std::string_view key) const {
  std::string path = path_of(key);
  // Opening a pipe would otherwise wait for its writer.
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (file.is_open()) return std::make_unique<FolderFile>(std::move(path), std::move(file));
  if (errno != ENOENT) fail_from_errno(path, "open");
  return nullptr;
}

std::vector<std::string> FolderStore::list() const {
  std::vector<std::string> keys;
  std::error_code error;
  fs::recursive_directory_iterator entry(root_, fs::directory_options::follow_directory_symlink, error);
  for (; !error && entry != end(entry); entry.increment(error)) {
    std::error_code ignored;
    if (!entry->is_directory(ignored)) keys.push_back(entry->path().string().substr(root_.size()));
  }
  if (error) fail(name(""), "cannot list: " + error.message(), ErrorCode::io);
  return keys;
}

// A new folder may get the number of one that was removed, but not its time of birth.
Identity FolderStore::identity() const {
  struct statx status{};
  if (::statx(AT_FDCWD, root_.c_str(), 0, STATX_INO | STATX_BTIME, &status) != 0) return {};
  if ((status.stx_mask & STATX_BTIME) == 0) status.stx_btime = {};
  return {std::uint64_t{status.stx_dev_major} << 32 | status.stx_dev_minor, status.stx_ino,
          static_cast<std::uint64_t>(status.stx_btime.tv_sec), status.stx_btime.tv_nsec};
}

// `OutputFile` would wait for the disk, which takes many times as long as encoding a small chunk.
void FolderStore::replace(std::string_view key, Bytes contents) const {
  const std::string path = path_of(key);
  const std::string temporary = std::string(path).insert(path.rfind('/') + 1, ".") + ".tmp";
  Descriptor file = create_temporary(temporary);
  if (!file.is_open()) fail_from_errno(path, "create");
  if (write_and_close(std::move(file), contents) && std::rename(temporary.c_str(), path.c_str()) == 0) return;
  const int cause = errno;
  ::unlink(temporary.c_str());
  errno = cause;
  fail_from_errno(path, "write");
}

void FolderStore::remove(std::string_view key) const {
  const std::string path = path_of(key);
  if (::unlink(path.c_str()) != 0 && errno != ENOENT) fail_from_errno(path, "remove");
}

// Every version of Spotweld must pick the same byte for a key.
Lock FolderStore::lock(std::string_view key, Hold hold) const {
  return std::make_shared<const ByteLock>(path_of(".spotweld.lock"), XXH3_64bits(key.data(), key.size()) >> 2,
                                          hold);
}

Lock FolderStore::pin() const { return lock_folder(name(""), Hold::shared); }

}  // namespace spotweld::formats::zarr
