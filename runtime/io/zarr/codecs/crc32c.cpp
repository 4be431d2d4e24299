#include "runtime/io/zarr/codecs/crc32c.h"

#include <cstring>

namespace spotweld::io::zarr {
namespace {

constexpr auto kTable = [] {
  std::array<std::uint32_t, 256> table{};
  for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
    std::uint32_t crc = byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (crc % 2 == 1 ? 0x82F63B78 : 0);
    table[byte] = crc;
  }
  return table;
}();

#ifdef __x86_64__
// Takes the whole words off the front of `bytes`.
__attribute__((target("sse4.2"))) std::uint32_t take_words(std::uint32_t crc, Bytes& bytes) {
  std::size_t taken = 0;
  for (std::uint64_t word = 0; taken + sizeof word <= bytes.size(); taken += sizeof word) {
    std::memcpy(&word, bytes.data() + taken, sizeof word);
    crc = __builtin_ia32_crc32di(crc, word);
  }
  bytes = bytes.subspan(taken);
  return crc;
}
#endif

}  // namespace

std::array<std::byte, 4> crc32c(Bytes bytes) {
  std::uint32_t crc = ~0U;
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.2")) crc = take_words(crc, bytes);
#endif
  for (const std::byte byte : bytes) crc = (crc >> 8) ^ kTable[(crc ^ std::to_integer<unsigned>(byte)) % 256];
  const auto at = [&](int shift) { return static_cast<std::byte>(~crc >> shift); };
  return {at(0), at(8), at(16), at(24)};
}

}  // namespace spotweld::io::zarr
