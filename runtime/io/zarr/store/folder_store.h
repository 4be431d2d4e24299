#pragma once

#include <filesystem>
#include <vector>

#include "runtime/io/zarr/store/lock.h"
#include "runtime/io/zarr/store/store.h"

namespace spotweld::io::zarr {

/// The file of an array whose bytes are its locks, and whose contents are its change log.
inline constexpr std::string_view kLockKey = ".spotweld.lock";

/// A folder that no reader can see yet need not be synced until it is published.
enum class Syncing : std::uint8_t { at_once, deferred };

/// A folder. Beside zarr's own files it holds only hidden ones: those whose names start with ".spotweld", and
/// ".NAME.tmp" while NAME is being replaced. The next writer of NAME clears what a killed one left.
class FolderStore : public Store {
 public:
  /// Throws if `path` is a URL.
  explicit FolderStore(const std::filesystem::path& path, Syncing syncing = Syncing::at_once);

  /// Absolute, so that it outlasts a change of the working folder.
  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] std::string path_of(std::string_view key) const { return std::string(root_).append(key); }

  [[nodiscard]] std::string name(std::string_view key) const override;
  [[nodiscard]] std::unique_ptr<StoredFile> open(std::string_view key) const override;
  [[nodiscard]] Stamp stamp(std::string_view key) const;
  /// Every file's key, at any depth, but for those in hidden folders.
  [[nodiscard]] std::vector<std::string> list() const;
  [[nodiscard]] Identity identity() const override;
  [[nodiscard]] std::vector<std::string> members() const override;

  /// Writes the new file `temporary`, with the permissions that `key` has, or else with those of the
  /// metadata. It is not synced.
  void stage(std::string_view temporary, std::string_view key, Bytes contents) const;
  /// Stages a file beside `key` and syncs it. The caller keeps other writers of `key` out.
  [[nodiscard]] std::string stage_beside(std::string_view key, Bytes contents) const;
  /// Renames a staged file, so that others see the old file or the new one, whole. The name is not synced.
  virtual void publish(std::string_view temporary, std::string_view key) const;
  /// Stages a file, publishes it, and syncs both steps. The caller keeps other writers of `key` out.
  void replace(std::string_view key, Bytes contents) const;
  /// The file need not exist. Its removal is not synced.
  void remove(std::string_view key) const;
  /// Syncs files and folders as a group. The empty key is the store's own folder.
  void sync(const std::vector<std::string>& keys) const;

  /// Waits for the lock that has this name.
  [[nodiscard]] Lock lock(std::string_view lock_name, Hold hold) const;
  /// An exclusive lock that may be held for long, since it takes no file descriptor.
  [[nodiscard]] Lock lasting_lock(std::string_view lock_name) const;
  /// An exclusive lock, or null if another has it.
  [[nodiscard]] Lock try_lock(std::string_view lock_name) const;
  /// Waits for a shared lock, and writes nothing. Null if the store has no lock file that can be locked.
  [[nodiscard]] Lock lock_to_read(std::string_view lock_name) const;
  /// Keeps the store, and the groups around it, from being overwritten.
  [[nodiscard]] Lock pin() const;

 private:
  std::string root_;  ///< It ends in a slash.
  Syncing syncing_;
};

}  // namespace spotweld::io::zarr
