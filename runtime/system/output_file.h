#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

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
  void seek(std::int64_t offset, int whence);
  [[nodiscard]] std::int64_t tell() const;

  /// Publishes what was written, and syncs it. It must be the last call.
  void commit();

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  using Stream = std::unique_ptr<std::FILE, Close>;

  /// Removes the file at `path`, unless that is empty.
  struct Temporary {
    std::filesystem::path path;
    ~Temporary();
  };

  Stream adopt(int descriptor, const char* action) const;
  void open_temporary();
  void copy_spool_to_target();

  std::string name_;
  std::filesystem::path target_;
  Temporary temporary_;
  Stream stream_;
  Stream spooled_target_;  ///< Set while `stream_` is the unnamed file.
};

}  // namespace spotweld::io
