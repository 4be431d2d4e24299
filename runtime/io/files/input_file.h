#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "runtime/io/files/byte_source.h"
#include "runtime/io/files/compression.h"

namespace spotweld::io {

/// What errors call the input at `path`.
[[nodiscard]] std::string input_name(const std::filesystem::path& path);

/// The bytes of a file, a pipe or standard input ("-"), as they are stored.
[[nodiscard]] std::unique_ptr<ByteSource> open_stored(const std::filesystem::path& path);

/// The same, unpacked if they are gzip or zstd. A checksum is verified by the read that reaches the end.
class InputFile final : public ByteSource {
 public:
  explicit InputFile(const std::filesystem::path& path);
  explicit InputFile(std::unique_ptr<ByteSource> stored);

  std::size_t read(std::span<char> buffer) override;

  /// The next `count` bytes, or all that are left, without consuming them. Valid until the next call.
  std::string_view peek(std::size_t count);

  /// Whether opening `name()` again gives these same bytes, in a file that can seek.
  [[nodiscard]] bool is_plain_file() const { return is_plain_file_; }
  [[nodiscard]] Compression compression() const { return compression_; }

 private:
  std::unique_ptr<ByteSource> source_;
  std::string peeked_;
  Compression compression_ = Compression::none;
  bool is_plain_file_ = false;
};

}  // namespace spotweld::io
