#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

#include "runtime/io/files/byte_source.h"

struct XXH3_state_s;

namespace spotweld::io {

/// A file's bytes as they are stored, with a hash of those read so far, by which a change shows.
class DigestedFile final : public ByteSource {
 public:
  explicit DigestedFile(const std::filesystem::path& path);

  std::size_t read(std::span<char> buffer) override;

  [[nodiscard]] std::uint64_t digest() const;
  [[nodiscard]] std::int64_t bytes_read() const { return bytes_read_; }

 private:
  explicit DigestedFile(std::unique_ptr<ByteSource> file);

  std::unique_ptr<ByteSource> file_;
  std::shared_ptr<XXH3_state_s> state_;
  std::int64_t bytes_read_ = 0;
};

}  // namespace spotweld::io
