#include "runtime/io/files/packer.h"

#include <new>
#include <string>
#include <utility>

#include <zlib.h>
#include <zstd.h>

namespace spotweld::io {
namespace {

class PlainPacker final : public Packer {
 public:
  explicit PlainPacker(Sink sink) : sink_(std::move(sink)) {}

  void write(std::string_view bytes, bool /*is_last*/) override { sink_(bytes); }

 private:
  Sink sink_;
};

class GzipPacker final : public Packer {
 public:
  explicit GzipPacker(Sink sink) : sink_(std::move(sink)) {
    constexpr int kGzipWrapper = 16;
    constexpr int kDefaultMemoryLevel = 8;
    if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + kGzipWrapper,
                     kDefaultMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  ~GzipPacker() override { deflateEnd(&stream_); }

  void write(std::string_view bytes, bool is_last) override {
    // zlib counts in 32 bits.
    for (; bytes.size() > kBlockSize; bytes.remove_prefix(kBlockSize))
      pack(bytes.substr(0, kBlockSize), Z_NO_FLUSH);
    pack(bytes, is_last ? Z_FINISH : Z_NO_FLUSH);
  }

 private:
  void pack(std::string_view bytes, int flush) {
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
    stream_.avail_in = static_cast<uInt>(bytes.size());
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(packed_.data());
      stream_.avail_out = kBlockSize;
      deflate(&stream_, flush);
      sink_({packed_.data(), kBlockSize - stream_.avail_out});
    } while (stream_.avail_out == 0);
  }

  Sink sink_;
  std::string packed_ = std::string(kBlockSize, '\0');
  z_stream stream_{};
};

class ZstdPacker final : public Packer {
 public:
  explicit ZstdPacker(Sink sink) : sink_(std::move(sink)) {
    if (!stream_) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(stream_.get(), ZSTD_c_checksumFlag, 1);
  }

  void write(std::string_view bytes, bool is_last) override {
    ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
    std::size_t unflushed = 0;
    do {
      ZSTD_outBuffer output{packed_.data(), packed_.size(), 0};
      unflushed =
          ZSTD_compressStream2(stream_.get(), &output, &input, is_last ? ZSTD_e_end : ZSTD_e_continue);
      // With the default parameters, nothing else can fail.
      if (ZSTD_isError(unflushed)) throw std::bad_alloc();
      sink_({packed_.data(), output.pos});
    } while (is_last ? unflushed > 0 : input.pos < input.size);
  }

 private:
  Sink sink_;
  std::string packed_ = std::string(kBlockSize, '\0');
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> stream_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

}  // namespace

std::unique_ptr<Packer> Packer::make(Compression compression, Sink sink) {
  if (compression == Compression::gzip) return std::make_unique<GzipPacker>(std::move(sink));
  if (compression == Compression::zstd) return std::make_unique<ZstdPacker>(std::move(sink));
  return std::make_unique<PlainPacker>(std::move(sink));
}

}  // namespace spotweld::io
