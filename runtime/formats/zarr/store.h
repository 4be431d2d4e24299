#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spotweld::formats::zarr {

using Bytes = std::span<const std::byte>;

/// An open file, whose contents stay as they are when its key is replaced. Any thread may use it.
class StoredFile {
 public:
  virtual ~StoredFile() = default;
  [[nodiscard]] virtual std::int64_t size() const = 0;
  /// Fills `to`, or throws.
  virtual void read(std::int64_t offset, std::span<std::byte> to) const = 0;
};

/// Held until it is destroyed or its process ends. It keeps out other threads as it does other processes.
using Lock = std::shared_ptr<const void>;
enum class Hold : std::uint8_t { shared, exclusive };

/// Tells a store from one that later takes its place.
using Identity = std::array<std::uint64_t, 4>;

/// The files of one array or group, by keys such as "c/1/2". Any thread may use it.
class Store {
 public:
  virtual ~Store() = default;

  /// What the user knows the file `key` by, or the store itself if that is empty.
  [[nodiscard]] virtual std::string name(std::string_view key) const = 0;
  /// Null if there is no such file.
  [[nodiscard]] virtual std::unique_ptr<StoredFile> open(std::string_view key) const = 0;
  /// Every file's key, at any depth.
  [[nodiscard]] virtual std::vector<std::string> list() const = 0;
  [[nodiscard]] virtual Identity identity() const = 0;

  /// Others see the old file or the new one, whole. The caller keeps other writers of `key` out.
  virtual void replace(std::string_view key, Bytes contents) const = 0;
  /// The file need not exist.
  virtual void remove(std::string_view key) const = 0;
  /// Waits for the lock of `key`, which need not exist.
  [[nodiscard]] virtual Lock lock(std::string_view key, Hold hold) const = 0;
  /// Keeps the store, and the groups around it, from being overwritten.
  [[nodiscard]] virtual Lock pin() const = 0;
};

}  // namespace spotweld::formats::zarr
