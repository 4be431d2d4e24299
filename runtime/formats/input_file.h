#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "runtime/formats/byte_source.h"

namespace spotweld::formats {

inline constexpr std::string_view kZipMagic = "PK\x03\x04";
inline constexpr std::string_view kEmptyZipMagic = "PK\x05\x06";

/// The bytes of a file, a pipe or standard input ("-"), unpacked if they are gzip. Gzip's checksum is
/// verified by the read that reaches the end.
class InputFile final : public ByteSource {
 public:
  explicit InputFile(const std::filesystem::path& path);

  std::size_t read(std::span<char> buffer) override;

  /// The next `count` bytes, or all that are left, without consuming them. Valid until the next call.
  std::string_view peek(std::size_t count);

  /// Whether opening `name()` again gives these same bytes, in a file that can seek.
  [[nodiscard]] bool is_plain_file() const { return is_plain_file_; }

 private:
  std::unique_ptr<ByteSource> source_;
  std::string peeked_;
  bool is_plain_file_ = false;
};

}  // namespace spotweld::formats
