#pragma once

#include <array>
#include <memory>

#include "runtime/io/zarr/codecs/compressor.h"

namespace spotweld::io::zarr {

/// Runs lists of stages. One thread at a time may use it, and what it returns lasts until the next call, or
/// is part of what it was given. Failures are `Fault`s.
class Coder {
 public:
  Bytes encode(const Stages& stages, Bytes plain);
  /// As `Compressor::expand_part`.
  void decode_part(const Stages& stages, Bytes stored, std::size_t size, std::size_t begin,
                   std::span<std::byte> to);
  /// As `Compressor::expand`.
  Bytes decode(std::span<const Stage> stages, Bytes stored, std::size_t limit);

 private:
  Compressor& compressor(Stage::Kind kind);
  /// The buffer that does not hold the last result.
  Buffer& next_buffer();

  std::array<std::unique_ptr<Compressor>, Stage::kKinds> compressors_;
  std::array<Buffer, 2> buffers_;
  std::size_t turn_ = 0;
};

/// More than any sane writer makes of `size` bytes.
constexpr std::size_t most_encoded(std::size_t size) { return size + size / 4 + (std::size_t{1} << 20); }

}  // namespace spotweld::io::zarr
