#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "runtime/system/file_writer.h"

namespace spotweld::io {

/// A file that appears whole or not at all: bytes go to a temporary file beside the target, which `commit`
/// renames and the destructor otherwise removes. A symbolic link is followed, and an old file's permissions
/// are kept. A device, a pipe or one of the process's own descriptors (/dev/stdout) is written in place.
class OutputFile {
 public:
  enum class Access : std::uint8_t { sequential, seekable };

  /// A `seekable` file whose target is written in place collects its bytes in an unnamed file first.
  OutputFile(const std::filesystem::path& path, Access access);

  void write(std::span<const char> bytes);

  /// As `fseek` and `ftell`. They require `Access::seekable`.
  void seek(std::int64_t offset, int whence) { file_->seek(offset, whence); }
  [[nodiscard]] std::int64_t tell() { return file_->seek(0, SEEK_CUR); }

  /// For a caller that reads and writes at offsets of its own, and uses none of the above.
  [[nodiscard]] int descriptor() const { return file_->descriptor(); }

  /// Publishes what was written, and syncs it. It must be the last call.
  void commit();

 private:
  void open_temporary();
  void copy_spool_to_target();

  std::string name_;
  std::filesystem::path target_;
  std::optional<StagedPath> staged_;
  std::optional<FileWriter> file_;
  std::optional<FileWriter> spooled_target_;  ///< Set while `file_` is the unnamed file.
};

}  // namespace spotweld::io
