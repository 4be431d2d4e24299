#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace spotweld::io::zarr {

using Bytes = std::span<const std::byte>;

/// Tells a file from one that later takes its place. An absent file's is all zeros.
struct Stamp {
  std::uint64_t inode = 0;
  std::int64_t size = 0;
  std::int64_t seconds = 0;
  std::int64_t nanoseconds = 0;

  bool operator==(const Stamp&) const = default;
};

/// An open file, whose contents stay as they are when its key is replaced. Any thread may use it.
class StoredFile {
 public:
  virtual ~StoredFile() = default;
  [[nodiscard]] virtual Stamp stamp() const = 0;
  [[nodiscard]] std::int64_t size() const { return stamp().size; }
  /// Fills `to`, or throws.
  virtual void read(std::int64_t offset, std::span<std::byte> to) const = 0;
};

/// The files of one array or group, by keys such as "c/1/2". Any thread may use it.
class Store {
 public:
  virtual ~Store() = default;

  /// What the user knows the file `key` by, or the store itself if that is empty.
  [[nodiscard]] virtual std::string name(std::string_view key) const = 0;
  /// Null if there is no such file.
  [[nodiscard]] virtual std::unique_ptr<StoredFile> open(std::string_view key) const = 0;
};

}  // namespace spotweld::io::zarr
