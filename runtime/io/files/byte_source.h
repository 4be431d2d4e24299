#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>

namespace spotweld::io {

/// Bytes that are read once, from first to last.
class ByteSource {
 public:
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  /// Fills `buffer`, or less of it only where the source ends. Returns the number of bytes written.
  virtual std::size_t read(std::span<char> buffer) = 0;

  /// Everything up to the end.
  std::string read_rest();

  /// What errors call this source.
  [[nodiscard]] const std::string& name() const { return name_; }

 protected:
  explicit ByteSource(std::string name) : name_(std::move(name)) {}

 private:
  std::string name_;
};

/// Bytes to read at a time: enough to hide a system call, few enough to stay in the cache.
inline constexpr std::size_t kBlockSize = std::size_t{1} << 16;

/// Moves as much of the front of `held` into `buffer` as fits, and returns how much that was.
std::size_t hand_over(std::string& held, std::span<char> buffer);

}  // namespace spotweld::io
