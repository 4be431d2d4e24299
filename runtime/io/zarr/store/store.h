#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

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

/// Tells a store from one that later takes its place, and stays the same if it is moved.
using Identity = std::array<std::uint64_t, 4>;

/// The files of which an array or a group has one.
inline constexpr std::array kNodeKeys = {"zarr.json", ".zarray", ".zgroup"};

inline bool is_metadata_key(std::string_view key) { return key == "zarr.json" || key.starts_with(".z"); }

/// An open file, whose contents stay as they are when its key is replaced. Any thread may use it.
class StoredFile {
 public:
  virtual ~StoredFile() = default;
  [[nodiscard]] virtual Stamp stamp() const = 0;
  [[nodiscard]] std::int64_t size() const { return stamp().size; }
  /// Fills `to`, or throws.
  virtual void read(std::int64_t offset, std::span<std::byte> to) const = 0;
  /// How many of its bytes it holds in memory.
  [[nodiscard]] virtual std::size_t memory() const { return 0; }
  /// Throws if it is known to have been written to in place since it was opened.
  virtual void check_unchanged() const {}
};

inline std::string read_text(const StoredFile& file, std::int64_t offset, std::int64_t size) {
  std::string text(size, '\0');
  file.read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

/// The bytes at one end of a shard.
struct IndexPlace {
  bool is_first = false;
  std::int64_t size = 0;
};

/// The files of one array or group, by keys such as "c/1/2". Any thread may use it.
class Store {
 public:
  virtual ~Store() = default;

  /// What the user knows the file `key` by, or the store itself if that is empty.
  [[nodiscard]] virtual std::string name(std::string_view key) const = 0;
  /// Null if there is no such file.
  [[nodiscard]] virtual std::unique_ptr<StoredFile> open(std::string_view key) const = 0;
  /// The same for a file of which `index` is read first, and then only some parts.
  [[nodiscard]] virtual std::unique_ptr<StoredFile> open_shard(std::string_view key,
                                                               IndexPlace /*index*/) const {
    return open(key);
  }

  /// The names of the arrays and groups that are directly in it, sorted.
  [[nodiscard]] virtual std::vector<std::string> members() const { return {}; }
  /// All zeros if nothing tells.
  [[nodiscard]] virtual Identity identity() const { return {}; }
  /// How many files are best fetched at once, or 0 if they are on this machine.
  [[nodiscard]] virtual int requests_at_once() const { return 0; }
};

}  // namespace spotweld::io::zarr
