#include "runtime/io/zarr/codecs/compressor.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "runtime/io/zarr/codecs/deflate.h"
#include "runtime/io/zarr/store/fault.h"

namespace spotweld::io::zarr {
namespace {

class StreamCompressor final : public Compressor {
 public:
  explicit StreamCompressor(Compression compression) : compression_(compression) {}

  // A zstd frame says for itself that it has a checksum, so every reader takes one, whatever the metadata
  // says.
  Bytes compress(const Stage& stage, Bytes plain, Buffer& to) override {
    if (compression_ != Compression::zstd && stage.level == 1)
      return deflate_quickly(compression_, plain, to);
    // An encoder that throws is in the middle of a stream, and is not kept.
    std::unique_ptr<StreamEncoder> encoder = std::move(encoder_);
    if (!encoder || level_ != stage.level) encoder = StreamEncoder::make(compression_, stage.level);
    const std::span<std::byte> room = to.first(encoder->bound(plain.size()));
    std::span<std::byte> left = room;
    while (!encoder->encode(plain, left, /*is_last=*/true)) {
      if (left.empty()) throw Fault("the compressed chunk is larger than its compressor allows for");
    }
    encoder_ = std::move(encoder);
    level_ = stage.level;
    return room.first(room.size() - left.size());
  }

  void expand_part(const Stage& /*stage*/, Bytes packed, std::size_t size, std::size_t begin,
                   std::span<std::byte> to) override {
    start(packed);
    std::size_t found = skip(begin);
    found += pull(to);
    if (found == begin + to.size() && found < size && decoder_->may_stop_early(packed, size)) return;
    found += skip(size + 1 - found);
    check_limit(found, size);
    check_size(found, size);
  }

  // The memory follows what the data holds, and not what a header claims.
  Bytes expand(const Stage& /*stage*/, Bytes packed, std::size_t limit, Buffer& to) override {
    start(packed);
    for (std::size_t found = 0;;) {
      const std::span<std::byte> room = to.first(std::min(limit + 1, 2 * (found + packed.size()) + 1));
      found += pull(room.subspan(found));
      check_limit(found, limit);
      if (found < room.size()) return room.first(found);
    }
  }

 private:
  void start(Bytes packed) {
    if (!decoder_) {
      decoder_ = compression_ == Compression::zstd
                     ? StreamDecoder::make(compression_, StreamDecoder::Window::usual)
                     : make_inflater(compression_);
    }
    decoder_->reset();
    input_ = packed;
  }

  /// Gives the number of bytes, which is short of `to` only at the end.
  std::size_t pull(std::span<std::byte> to) {
    const std::size_t room = to.size();
    decoder_->decode(input_, to, /*is_last=*/true);
    return room - to.size();
  }

  std::size_t skip(std::size_t count) {
    std::array<std::byte, 16384> unwanted;
    std::size_t skipped = 0;
    while (const std::size_t more =
               pull(std::span(unwanted).first(std::min(unwanted.size(), count - skipped))))
      skipped += more;
    return skipped;
  }

  Compression compression_;
  std::unique_ptr<StreamEncoder> encoder_;
  int level_ = 0;
  std::unique_ptr<StreamDecoder> decoder_;
  Bytes input_;
};

}  // namespace

std::unique_ptr<Compressor> make_compressor(Compression compression) {
  return std::make_unique<StreamCompressor>(compression);
}

void check_size(std::size_t found, std::size_t expected) {
  if (found != expected)
    throw Fault(fmt::format("the chunk holds {} bytes, but its shape and type call for {}", found, expected));
}

void check_limit(std::size_t found, std::size_t limit) {
  if (found > limit) throw Fault(fmt::format("it holds more than the {} bytes that it can", limit));
}

}  // namespace spotweld::io::zarr
