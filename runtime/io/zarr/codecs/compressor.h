#pragma once

#include <memory>

#include "runtime/io/files/compression.h"
#include "runtime/io/zarr/codecs/buffer.h"
#include "runtime/io/zarr/metadata/metadata.h"

namespace spotweld::io::zarr {

/// One method of compression, or a filter, with the state that it reuses. One thread at a time may use it.
/// Failures are `Fault`s.
class Compressor {
 public:
  virtual ~Compressor() = default;

  virtual Bytes compress(const Stage& stage, Bytes plain, Buffer& to) = 0;
  /// Fills `to` with what lies from `begin` on in contents that must have `size` bytes. It decodes the rest
  /// only as far as the method or a checksum requires, and keeps none of that.
  virtual void expand_part(const Stage& stage, Bytes packed, std::size_t size, std::size_t begin,
                           std::span<std::byte> to) = 0;
  /// Contents of unknown size, which must be at most `limit`.
  virtual Bytes expand(const Stage& stage, Bytes packed, std::size_t limit, Buffer& to) = 0;
};

std::unique_ptr<Compressor> make_compressor(Compression compression);
std::unique_ptr<Compressor> make_blosc();
std::unique_ptr<Compressor> make_lz4();
std::unique_ptr<Compressor> make_shuffle();
std::unique_ptr<Compressor> make_delta();

/// Throws unless a chunk's contents have the size that its shape and type call for.
void check_size(std::size_t found, std::size_t expected);
/// Throws if contents are larger than they can be.
void check_limit(std::size_t found, std::size_t limit);

}  // namespace spotweld::io::zarr
