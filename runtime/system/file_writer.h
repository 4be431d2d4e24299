#pragma once

// The two steps by which every writer makes a file or a folder appear whole: a `FileWriter` fills new files,
// and a `StagedPath` renames them into place. Paths are relative to the open `folder`, if one is given. A
// failure is an `Error` that names `name`.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include <fcntl.h>
#include <sys/stat.h>

#include "runtime/system/descriptor.h"

namespace spotweld::io {

/// Writes to a descriptor, and gathers small writes. What it still holds is dropped unless it is closed.
class FileWriter {
 public:
  /// Takes what `open` returned, and fails to `action` if that is an error.
  FileWriter(int descriptor, std::string name, std::string_view action);

  /// Nothing may be at `path`. The umask applies to `mode`.
  [[nodiscard]] static FileWriter create(const std::filesystem::path& path, std::string name, mode_t mode,
                                         int folder = AT_FDCWD);
  /// The same, with the owner, the group and the mode of `model`, if there is one.
  [[nodiscard]] static FileWriter create_like(const std::filesystem::path& path, std::string name,
                                              const std::optional<struct stat>& model);

  [[nodiscard]] int descriptor() const { return file_.number(); }

  void write(std::string_view bytes);
  void flush();
  /// As `lseek`.
  std::int64_t seek(std::int64_t offset, int whence);
  /// It must be the last call.
  void close();

 private:
  void write_through(std::string_view bytes);

  Descriptor file_;
  std::string name_;
  std::string pending_;
};

/// A new hidden name in the folder of `target`, from which a rename can replace it.
[[nodiscard]] std::filesystem::path temporary_beside(const std::filesystem::path& target);

/// Owns a file or a folder that has a temporary name, and removes it unless it is published or released.
class StagedPath {
 public:
  explicit StagedPath(std::filesystem::path path, int folder = AT_FDCWD);
  StagedPath(const StagedPath&) = delete;
  StagedPath& operator=(const StagedPath&) = delete;
  ~StagedPath();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Renames it, so that others see what was at `target` or this, whole. To survive a power cut, sync the
  /// contents before, and the name after.
  void publish(const std::filesystem::path& target, const std::string& name);
  /// The same, but gives false if `target` is on another file system.
  [[nodiscard]] bool try_publish(const std::filesystem::path& target, const std::string& name);
  void release() { path_.clear(); }

 private:
  std::filesystem::path path_;
  int folder_;
};

}  // namespace spotweld::io
