#include <fmt/core.h>
#include <zstd.h>

#include "runtime/io/zarr/codecs/compressor.h"
#include "runtime/io/zarr/store/fault.h"

namespace spotweld::io::zarr {
namespace {

std::size_t checked(std::size_t result, const char* failure) {
  if (ZSTD_isError(result) != 0) throw Fault(fmt::format("{}: {}", failure, ZSTD_getErrorName(result)));
  return result;
}

class Zstd final : public StreamCompressor {
 public:
  Bytes compress(const Stage& stage, Bytes plain, Buffer& to) override {
    if (!encoder_) encoder_.reset(ZSTD_createCCtx());
    if (!encoder_) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(encoder_.get(), ZSTD_c_compressionLevel, stage.level);
    // A frame says for itself whether it has a checksum, so every reader takes one, whatever the metadata
    // says.
    ZSTD_CCtx_setParameter(encoder_.get(), ZSTD_c_checksumFlag, 1);
    const std::span<std::byte> room = to.first(ZSTD_compressBound(plain.size()));
    return room.first(
        checked(ZSTD_compress2(encoder_.get(), room.data(), room.size(), plain.data(), plain.size()),
                "zstd cannot compress it"));
  }

 private:
  void start(Bytes packed) override {
    if (!decoder_) decoder_.reset(ZSTD_createDCtx());
    if (!decoder_) throw std::bad_alloc();
    ZSTD_DCtx_reset(decoder_.get(), ZSTD_reset_session_only);
    input_ = {packed.data(), packed.size(), 0};
    is_in_frame_ = true;
  }

  std::size_t pull(std::span<std::byte> to) override {
    ZSTD_outBuffer output{to.data(), to.size(), 0};
    while (output.pos < output.size && (is_in_frame_ || input_.pos < input_.size)) {
      const std::size_t before = input_.pos + output.pos;
      is_in_frame_ =
          checked(ZSTD_decompressStream(decoder_.get(), &output, &input_), "the zstd data is damaged") != 0;
      if (is_in_frame_ && input_.pos + output.pos == before) throw Fault("the zstd data ends early");
    }
    return output.pos;
  }

  [[nodiscard]] bool may_stop_early(Bytes packed, std::size_t size) const override {
    // The frame's descriptor follows its magic number. See RFC 8878.
    constexpr std::size_t kDescriptor = 4;
    constexpr std::byte kHasChecksum{4};
    return ZSTD_getFrameContentSize(packed.data(), packed.size()) == size &&
           ZSTD_findFrameCompressedSize(packed.data(), packed.size()) == packed.size() &&
           (packed[kDescriptor] & kHasChecksum) != kHasChecksum;
  }

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> encoder_{nullptr, ZSTD_freeCCtx};
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> decoder_{nullptr, ZSTD_freeDCtx};
  ZSTD_inBuffer input_{};
  bool is_in_frame_ = false;
};

}  // namespace

std::unique_ptr<Compressor> make_zstd() { return std::make_unique<Zstd>(); }

}  // namespace spotweld::io::zarr
