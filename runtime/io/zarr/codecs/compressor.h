#pragma once

#include <memory>

#include "runtime/io/zarr/codecs/buffer.h"
#include "runtime/io/zarr/metadata/metadata.h"

namespace spotweld::io::zarr {

/// One method of compression, with the state that it reuses. One thread at a time may use it. Failures are
/// `Fault`s.
class Compressor {
 public:
  virtual ~Compressor() = default;

  virtual Bytes compress(const Stage& stage, Bytes plain, Buffer& to) = 0;
  /// Fills `to` with what lies from `begin` on in contents that must have `size` bytes. It decodes the rest
  /// only as far as the method or a checksum requires, and keeps none of that.
  virtual void expand_part(Bytes packed, std::size_t size, std::size_t begin, std::span<std::byte> to) = 0;
  /// Contents of unknown size, which must be at most `limit`.
  virtual Bytes expand(Bytes packed, std::size_t limit, Buffer& to) = 0;
};

/// A method that is decoded from the front.
class StreamCompressor : public Compressor {
 public:
  void expand_part(Bytes packed, std::size_t size, std::size_t begin, std::span<std::byte> to) final;
  Bytes expand(Bytes packed, std::size_t limit, Buffer& to) final;

 protected:
  virtual void start(Bytes packed) = 0;
  /// Gives the number of bytes, which is short of `to` only at the end.
  virtual std::size_t pull(std::span<std::byte> to) = 0;
  /// Whether `packed` is whole, says that it holds `size` bytes, and has no checksum of those to verify.
  [[nodiscard]] virtual bool may_stop_early(Bytes packed, std::size_t size) const = 0;

 private:
  std::size_t skip(std::size_t count);
};

std::unique_ptr<Compressor> make_zstd();
/// For zlib and gzip.
std::unique_ptr<Compressor> make_deflate();
std::unique_ptr<Compressor> make_blosc();

/// Throws unless a chunk's contents have the size that its shape and type call for.
void check_size(std::size_t found, std::size_t expected);
/// Throws if contents are larger than they can be.
void check_limit(std::size_t found, std::size_t limit);

}  // namespace spotweld::io::zarr
