#include "runtime/io/zarr/codecs/coder.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include <isa-l/crc.h>

#include "runtime/io/zarr/store/fault.h"

namespace spotweld::io::zarr {
namespace {

constexpr std::size_t kChecksumSize = 4;

// As zarr stores it: little-endian.
std::array<std::byte, kChecksumSize> crc32c(Bytes bytes) {
  constexpr std::size_t kLongestPiece = std::size_t{1} << 30;  // ISA-L counts in an int.
  auto* const data = reinterpret_cast<unsigned char*>(const_cast<std::byte*>(bytes.data()));
  std::uint32_t crc = ~0U;
  for (std::size_t at = 0; at < bytes.size(); at += kLongestPiece)
    crc = crc32_iscsi(data + at, static_cast<int>(std::min(bytes.size() - at, kLongestPiece)), crc);
  const auto byte = [&](int shift) { return static_cast<std::byte>(~crc >> shift); };
  return {byte(0), byte(8), byte(16), byte(24)};
}

std::unique_ptr<Compressor> compressor_for(Stage::Kind kind) {
  using enum Stage::Kind;
  if (kind == blosc) return make_blosc();
  if (kind == lz4) return make_lz4();
  if (kind == shuffle) return make_shuffle();
  if (kind == delta) return make_delta();
  return make_compressor(kind == zstd   ? Compression::zstd
                         : kind == gzip ? Compression::gzip
                                        : Compression::zlib);
}

Bytes with_checksum(Bytes bytes, Buffer& to) {
  const std::span<std::byte> room = to.first(bytes.size() + kChecksumSize);
  std::ranges::copy(crc32c(bytes), std::ranges::copy(bytes, room.begin()).out);
  return room;
}

Bytes without_checksum(Bytes bytes) {
  if (bytes.size() < kChecksumSize) throw Fault("it is too short to hold its crc32c checksum");
  const Bytes contents = bytes.first(bytes.size() - kChecksumSize);
  if (!std::ranges::equal(crc32c(contents), bytes.last(kChecksumSize)))
    throw Fault("it is damaged: the crc32c checksum does not match");
  return contents;
}

}  // namespace

Compressor& Coder::compressor(Stage::Kind kind) {
  std::unique_ptr<Compressor>& made = compressors_.at(static_cast<std::size_t>(kind));
  if (!made) made = compressor_for(kind);
  return *made;
}

Buffer& Coder::next_buffer() { return buffers_[turn_++ % buffers_.size()]; }

Bytes Coder::encode(const Stages& stages, Bytes plain) {
  turn_ = 0;
  for (const Stage& stage : stages) {
    plain = stage.kind == Stage::Kind::crc32c ? with_checksum(plain, next_buffer())
                                              : compressor(stage.kind).compress(stage, plain, next_buffer());
  }
  return plain;
}

Bytes Coder::decode(std::span<const Stage> stages, Bytes stored, std::size_t limit) {
  turn_ = 0;
  for (std::size_t i = stages.size(); i-- > 0;) {
    stored = stages[i].kind == Stage::Kind::crc32c
                 ? without_checksum(stored)
                 : compressor(stages[i].kind)
                       .expand(stages[i], stored, i == 0 ? limit : most_encoded(limit), next_buffer());
  }
  return stored;
}

void Coder::decode_part(const Stages& stages, Bytes stored, std::size_t size, std::size_t begin,
                        std::span<std::byte> to) {
  if (!stages.empty() && stages.front().kind != Stage::Kind::crc32c) {
    const Bytes packed = decode(std::span(stages).subspan(1), stored, most_encoded(size));
    return compressor(stages.front().kind).expand_part(stages.front(), packed, size, begin, to);
  }
  const Bytes plain = decode(stages, stored, size);
  check_size(plain.size(), size);
  std::ranges::copy(plain.subspan(begin, to.size()), to.begin());
}

}  // namespace spotweld::io::zarr
