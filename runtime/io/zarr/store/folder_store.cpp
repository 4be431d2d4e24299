#include "runtime/io/zarr/store/folder_store.h"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "runtime/io/zarr/store/byte_lock.h"
#include "runtime/io/zarr/store/node.h"
#include "runtime/io/zarr/store/ownership.h"
#include "runtime/io/zarr/store/path_lock.h"
#include "runtime/io/zarr/store/store_path.h"
#include "runtime/system/file_error.h"
#include "runtime/system/file_writer.h"
#include "runtime/system/sync.h"

namespace spotweld::io::zarr {
namespace {

namespace fs = std::filesystem;

Stamp stamp_of(const struct stat& status) {
  return {status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

class FolderFile final : public StoredFile {
 public:
  FolderFile(std::string path, Descriptor file) : path_(std::move(path)), file_(std::move(file)) {
    struct stat status{};
    if (::fstat(file_.number(), &status) != 0) fail_from_errno(path_, "read");
    if (!S_ISREG(status.st_mode)) fail(path_, "cannot read: it is not a plain file", ErrorCode::io);
    stamp_ = stamp_of(status);
  }

  [[nodiscard]] Stamp stamp() const override { return stamp_; }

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

  void check_unchanged() const override {
    struct stat status{};
    if (::fstat(file_.number(), &status) != 0 || stamp_of(status) != stamp_)
      fail(path_, "another program has changed it since it was opened", ErrorCode::io);
  }

 private:
  std::string path_;
  Descriptor file_;
  Stamp stamp_;
};

// Every version of Spotweld must pick the same byte for a name.
std::int64_t byte_of(std::string_view lock_name) {
  return XXH3_64bits(lock_name.data(), lock_name.size()) >> 2;
}

Descriptor open_lock_file(const std::string& path, int flags) {
  return Descriptor(::open(path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666));
}

std::shared_ptr<ByteLock> lock_to_write(const FolderStore& store, std::string_view lock_name, Hold hold) {
  const std::string path = store.path_of(kLockKey);
  Descriptor file = open_lock_file(path, O_RDWR | O_CREAT);
  if (!file.is_open()) fail_from_errno(path, "lock");
  share_lock_file(store.root(), file.number());
  auto lock = std::make_shared<ByteLock>(std::move(file));
  if (!lock->lock(byte_of(lock_name), hold, store.name(""))) fail_from_errno(path, "lock");
  return lock;
}

}  // namespace

FolderStore::FolderStore(const fs::path& path, Syncing syncing) : syncing_(syncing) {
  refuse_url(path);
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error);
  if (error) fail(path, "cannot open: " + error.message(), ErrorCode::io);
  root_ = absolute / "";
}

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

Stamp FolderStore::stamp(std::string_view key) const {
  struct stat status{};
  return ::stat(path_of(key).c_str(), &status) == 0 ? stamp_of(status) : Stamp();
}

std::vector<std::string> FolderStore::list() const {
  std::vector<std::string> keys;
  std::error_code error;
  fs::recursive_directory_iterator entry(root_, fs::directory_options::follow_directory_symlink, error);
  for (; !error && entry != end(entry); entry.increment(error)) {
    std::error_code ignored;
    if (!entry->is_directory(ignored)) keys.push_back(entry->path().string().substr(root_.size()));
    if (entry->path().filename().native().starts_with('.')) entry.disable_recursion_pending();
  }
  if (error) fail(name(""), "cannot list: " + error.message(), ErrorCode::io);
  return keys;
}

std::vector<std::string> FolderStore::members() const {
  std::vector<std::string> names;
  std::error_code error;
  fs::directory_iterator entry(root_, error);
  for (; !error && entry != end(entry); entry.increment(error)) {
    std::error_code ignored;
    if (entry->is_directory(ignored) && find_node(FolderStore(entry->path())))
      names.push_back(entry->path().filename());
  }
  if (error) fail(name(""), "cannot list: " + error.message(), ErrorCode::io);
  std::ranges::sort(names);
  return names;
}

// A new folder may get the number of one that was removed, but not its time of birth.
Identity FolderStore::identity() const {
  struct statx status{};
  if (::statx(AT_FDCWD, root_.c_str(), 0, STATX_INO | STATX_BTIME, &status) != 0) return {};
  if ((status.stx_mask & STATX_BTIME) == 0) status.stx_btime = {};
  return {std::uint64_t{status.stx_dev_major} << 32 | status.stx_dev_minor, status.stx_ino,
          static_cast<std::uint64_t>(status.stx_btime.tv_sec), status.stx_btime.tv_nsec};
}

void FolderStore::stage(std::string_view temporary, std::string_view key, Bytes contents) const {
  const fs::path path = path_of(temporary);
  struct stat old{};
  const bool replaces = ::stat(path_of(key).c_str(), &old) == 0;
  // Renaming would fail, and by then other files might have been replaced.
  if (replaces && S_ISDIR(old.st_mode)) fail(name(key), "cannot write: it is a folder", ErrorCode::io);
  FileWriter file = FileWriter::create_like(path, name(key), replaces ? old : model_for_files(root_));
  StagedPath staged(path);
  file.write({reinterpret_cast<const char*>(contents.data()), contents.size()});
  // The disk writes large files while the next are encoded. Small ones are written faster together.
  constexpr std::size_t kLargeFile = std::size_t{256} << 10;
  if (contents.size() >= kLargeFile) start_writeback(file.descriptor());
  file.close();
  staged.release();
}

std::string FolderStore::stage_beside(std::string_view key, Bytes contents) const {
  std::string temporary = std::string(key).insert(key.rfind('/') + 1, ".") + ".tmp";
  remove(temporary);
  stage(temporary, key, contents);
  StagedPath staged(path_of(temporary));
  sync({temporary});
  staged.release();
  return temporary;
}

void FolderStore::publish(std::string_view temporary, std::string_view key) const {
  StagedPath staged(path_of(temporary));
  if (staged.try_publish(path_of(key), name(key))) return;
  // A folder of chunks may be a link to another file system.
  const std::unique_ptr<StoredFile> file = open(temporary);
  if (!file) fail_from_errno(name(key), "write");
  std::vector<std::byte> contents(file->size());
  file->read(0, contents);
  StagedPath(path_of(stage_beside(key, contents))).publish(path_of(key), name(key));
}

void FolderStore::replace(std::string_view key, Bytes contents) const {
  publish(stage_beside(key, contents), key);
  sync({fs::path(key).parent_path()});
}

void FolderStore::remove(std::string_view key) const {
  const std::string path = path_of(key);
  if (::unlink(path.c_str()) != 0 && errno != ENOENT) fail_from_errno(path, "remove");
}

void FolderStore::sync(const std::vector<std::string>& keys) const {
  if (syncing_ == Syncing::deferred) return;
  std::vector<fs::path> paths;
  for (const std::string& key : keys) paths.emplace_back(path_of(key));
  sync_paths(paths);
}

Lock FolderStore::lock(std::string_view lock_name, Hold hold) const {
  return lock_to_write(*this, lock_name, hold);
}

Lock FolderStore::lasting_lock(std::string_view lock_name) const {
  const std::shared_ptr<ByteLock> lock = lock_to_write(*this, lock_name, Hold::exclusive);
  lock->park();
  return lock;
}

Lock FolderStore::try_lock(std::string_view lock_name) const {
  auto lock = std::make_shared<const ByteLock>(open_lock_file(path_of(kLockKey), O_RDWR));
  return lock->try_lock(byte_of(lock_name), Hold::exclusive) == ByteLock::Outcome::taken ? lock : nullptr;
}

Lock FolderStore::lock_to_read(std::string_view lock_name) const {
  auto lock = std::make_shared<const ByteLock>(open_lock_file(path_of(kLockKey), O_RDONLY));
  return lock->lock(byte_of(lock_name), Hold::shared, name("")) ? lock : nullptr;
}

Lock FolderStore::pin() const { return lock_folder(name(""), Hold::shared); }

}  // namespace spotweld::io::zarr
