#include "runtime/io/files/compression.h"

#include <algorithm>
#include <new>

#include <fmt/core.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "runtime/io/files/fault.h"

namespace spotweld::io {
namespace {

// What to add to the window's bits for a wrapper other than zlib's.
constexpr int kGzipWrapper = 16;
constexpr int kEitherWrapper = 32;
// zlib counts in 32 bits.
constexpr std::size_t kLongestStep = std::size_t{1} << 30;

int call_zlib(int (*function)(z_stream*, int), z_stream& stream, int flush, Bytes& from,
              std::span<std::byte>& to) {
  stream.next_in = reinterpret_cast<const Bytef*>(from.data());
  stream.avail_in = std::min(from.size(), kLongestStep);
  stream.next_out = reinterpret_cast<Bytef*>(to.data());
  stream.avail_out = std::min(to.size(), kLongestStep);
  const int status = function(&stream, flush);
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  from = from.subspan(stream.next_in - reinterpret_cast<const Bytef*>(from.data()));
  to = to.subspan(stream.next_out - reinterpret_cast<Bytef*>(to.data()));
  return status;
}

template <class Function>
std::size_t call_zstd(const Function& function, Bytes& from, std::span<std::byte>& to) {
  ZSTD_inBuffer input{from.data(), from.size(), 0};
  ZSTD_outBuffer output{to.data(), to.size(), 0};
  const std::size_t status = function(&output, &input);
  if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) throw std::bad_alloc();
  from = from.subspan(input.pos);
  to = to.subspan(output.pos);
  return status;
}

// zlib's own gzread would take a damaged second member for trailing garbage, and drop it silently.
class DeflateDecoder final : public StreamDecoder {
 public:
  explicit DeflateDecoder(std::string_view format) : StreamDecoder(format) {
    if (inflateInit2(&stream_, MAX_WBITS + kEitherWrapper) != Z_OK) throw std::bad_alloc();
  }
  ~DeflateDecoder() override { inflateEnd(&stream_); }

  // Both wrappers end in a checksum.
  [[nodiscard]] bool may_stop_early(Bytes /*stream*/, std::size_t /*size*/) const override { return false; }

 private:
  void start_frame() override { inflateReset(&stream_); }

  bool step(Bytes& from, std::span<std::byte>& to) override {
    const int status = call_zlib(inflate, stream_, Z_NO_FLUSH, from, to);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
      refuse_corrupt(stream_.msg == nullptr ? zError(status) : stream_.msg);
    return status == Z_STREAM_END;
  }

  // Block devices and some archivers pad with zeros.
  void skip_padding(Bytes& from) const override {
    while (!from.empty() && from.front() == std::byte{0}) from = from.subspan(1);
  }

  z_stream stream_{};
};

class ZstdDecoder final : public StreamDecoder {
 public:
  explicit ZstdDecoder(Window window) : StreamDecoder("zstd") {
    if (!context_) throw std::bad_alloc();
    if (window == Window::usual) return;
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

  [[nodiscard]] bool may_stop_early(Bytes stream, std::size_t size) const override {
    // The frame's descriptor follows its magic number. See RFC 8878.
    constexpr std::byte kHasChecksum{4};
    return ZSTD_getFrameContentSize(stream.data(), stream.size()) == size &&
           ZSTD_findFrameCompressedSize(stream.data(), stream.size()) == stream.size() &&
           (stream[kCompressionMagicSize] & kHasChecksum) != kHasChecksum;
  }

 private:
  void start_frame() override { ZSTD_DCtx_reset(context_.get(), ZSTD_reset_session_only); }

  bool step(Bytes& from, std::span<std::byte>& to) override {
    const std::size_t status = call_zstd(
        [&](auto* output, auto* input) { return ZSTD_decompressStream(context_.get(), output, input); }, from,
        to);
    if (ZSTD_isError(status) != 0) refuse_corrupt(ZSTD_getErrorName(status));
    return status == 0;
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class DeflateEncoder final : public StreamEncoder {
 public:
  DeflateEncoder(int wrapper, int level) {
    constexpr int kUsualMemory = 8;
    if (deflateInit2(&stream_, std::clamp(level, Z_DEFAULT_COMPRESSION, Z_BEST_COMPRESSION), Z_DEFLATED,
                     MAX_WBITS + wrapper, kUsualMemory, Z_DEFAULT_STRATEGY) != Z_OK)
      throw std::bad_alloc();
  }
  ~DeflateEncoder() override { deflateEnd(&stream_); }

  std::size_t bound(std::size_t size) override { return deflateBound(&stream_, size); }

  bool encode(Bytes& from, std::span<std::byte>& to, bool is_last) override {
    const int flush = is_last && from.size() <= kLongestStep ? Z_FINISH : Z_NO_FLUSH;
    if (call_zlib(deflate, stream_, flush, from, to) != Z_STREAM_END) return from.empty() && !is_last;
    deflateReset(&stream_);
    return true;
  }

 private:
  z_stream stream_{};
};

class ZstdEncoder final : public StreamEncoder {
 public:
  explicit ZstdEncoder(int level) {
    if (!context_) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  }

  std::size_t bound(std::size_t size) override { return ZSTD_compressBound(size); }

  bool encode(Bytes& from, std::span<std::byte>& to, bool is_last) override {
    const std::size_t unflushed = call_zstd(
        [&](auto* output, auto* input) {
          return ZSTD_compressStream2(context_.get(), output, input, is_last ? ZSTD_e_end : ZSTD_e_continue);
        },
        from, to);
    if (ZSTD_isError(unflushed) != 0)
      throw Fault(fmt::format("zstd cannot compress it: {}", ZSTD_getErrorName(unflushed)));
    return is_last ? unflushed == 0 : from.empty();
  }

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

}  // namespace

Compression compression_of(std::string_view magic) {
  if (magic.starts_with("\x1F\x8B")) return Compression::gzip;
  // pzstd puts a skippable frame first.
  const bool is_skippable =
      magic.size() == kCompressionMagicSize && (magic[0] & 0xF0) == 0x50 && magic.ends_with("*M\x18");
  return magic == "\x28\xB5\x2F\xFD" || is_skippable ? Compression::zstd : Compression::none;
}

std::unique_ptr<StreamDecoder> StreamDecoder::make(Compression compression, Window window) {
  if (compression == Compression::zstd) return std::make_unique<ZstdDecoder>(window);
  return std::make_unique<DeflateDecoder>(compression == Compression::gzip ? "gzip" : "zlib");
}

void StreamDecoder::reset() {
  start_frame();
  is_in_frame_ = true;
}

void StreamDecoder::decode(Bytes& from, std::span<std::byte>& to, bool is_last) {
  while (!to.empty()) {
    if (!is_in_frame_) {
      skip_padding(from);
      if (from.empty()) return;
      reset();
    }
    const std::size_t room = to.size();
    is_in_frame_ = !step(from, to);
    if (!is_in_frame_ || to.size() < room || !from.empty()) continue;
    if (!is_last) return;
    throw Fault(fmt::format("the {} data is truncated\n  hint: copy or download the file again", format_));
  }
}

void StreamDecoder::refuse_corrupt(std::string_view cause) const {
  throw Fault(fmt::format("the {} data is corrupt ({})", format_, cause));
}

std::unique_ptr<StreamEncoder> StreamEncoder::make(Compression compression, std::optional<int> level) {
  if (compression == Compression::zstd)
    return std::make_unique<ZstdEncoder>(level.value_or(ZSTD_CLEVEL_DEFAULT));
  return std::make_unique<DeflateEncoder>(compression == Compression::gzip ? kGzipWrapper : 0,
                                          level.value_or(Z_DEFAULT_COMPRESSION));
}

}  // namespace spotweld::io
