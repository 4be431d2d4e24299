#include "runtime/io/files/byte_source.h"

namespace spotweld::io {

std::string ByteSource::read_rest() {
  std::string bytes;
  std::size_t size = 0;
  while (size == bytes.size()) {
    bytes.resize(size + kBlockSize);
    size += read(std::span(bytes).subspan(size));
  }
  // A copy, because a caller may keep many small files, and none should hold a whole block.
  if (size < kBlockSize) return bytes.substr(0, size);
  bytes.resize(size);
  return bytes;
}

std::size_t hand_over(std::string& held, std::span<char> buffer) {
  const std::size_t count = held.copy(buffer.data(), buffer.size());
  held.erase(0, count);
  return count;
}

}  // namespace spotweld::io
