#include <algorithm>

#include <fmt/core.h>
#define ZLIB_CONST
#include <zlib.h>

#include "runtime/io/zarr/codecs/compressor.h"
#include "runtime/io/zarr/store/fault.h"

namespace spotweld::io::zarr {
namespace {

// What to add to the window's bits for a wrapper other than zlib's.
constexpr int kGzip = 16;
constexpr int kEitherWrapper = 32;
// zlib counts in 32 bits.
constexpr std::size_t kLongestStep = std::size_t{1} << 30;

// Calls `step` on the front of both, and takes off what it used.
template <class Step>
int advance(z_stream& stream, Bytes& from, std::span<std::byte>& to, const Step& step) {
  stream.next_in = reinterpret_cast<const Bytef*>(from.data());
  stream.avail_in = std::min(from.size(), kLongestStep);
  stream.next_out = reinterpret_cast<Bytef*>(to.data());
  stream.avail_out = std::min(to.size(), kLongestStep);
  const int status = step();
  from = from.subspan(stream.next_in - reinterpret_cast<const Bytef*>(from.data()));
  to = to.subspan(stream.next_out - reinterpret_cast<Bytef*>(to.data()));
  return status;
}

class Deflate final : public StreamCompressor {
 public:
  Deflate() {
    if (inflateInit2(&decoder_, MAX_WBITS + kEitherWrapper) != Z_OK) throw std::bad_alloc();
  }
  Deflate(const Deflate&) = delete;
  Deflate& operator=(const Deflate&) = delete;
  ~Deflate() override { inflateEnd(&decoder_); }

  Bytes compress(const Stage& stage, Bytes plain, Buffer& to) override {
    constexpr int kUsualMemory = 8;
    z_stream stream{};
    if (deflateInit2(&stream, std::clamp(stage.level, Z_DEFAULT_COMPRESSION, Z_BEST_COMPRESSION), Z_DEFLATED,
                     MAX_WBITS + (stage.kind == Stage::Kind::gzip ? kGzip : 0), kUsualMemory,
                     Z_DEFAULT_STRATEGY) != Z_OK)
      throw std::bad_alloc();
    const std::unique_ptr<z_stream, decltype(&deflateEnd)> ending(&stream, deflateEnd);
    const std::span<std::byte> room = to.first(deflateBound(&stream, plain.size()));
    std::span<std::byte> left = room;
    const auto step = [&] { return deflate(&stream, plain.size() > kLongestStep ? Z_NO_FLUSH : Z_FINISH); };
    int status = Z_OK;
    while (status == Z_OK) status = advance(stream, plain, left, step);
    if (status != Z_STREAM_END) throw Fault(fmt::format("zlib cannot compress it: {}", zError(status)));
    return room.first(room.size() - left.size());
  }

 private:
  void start(Bytes packed) override {
    inflateReset(&decoder_);
    input_ = packed;
    is_in_member_ = true;
  }

  std::size_t pull(std::span<std::byte> to) override {
    std::span<std::byte> left = to;
    while (!left.empty() && (is_in_member_ || !input_.empty())) {
      if (!is_in_member_) inflateReset(&decoder_);
      const int status = advance(decoder_, input_, left, [&] { return inflate(&decoder_, Z_NO_FLUSH); });
      if (status == Z_BUF_ERROR) throw Fault("the deflated data ends early");
      if (status != Z_OK && status != Z_STREAM_END) {
        throw Fault(fmt::format("the deflated data is damaged: {}",
                                decoder_.msg == nullptr ? zError(status) : decoder_.msg));
      }
      is_in_member_ = status == Z_OK;
    }
    return to.size() - left.size();
  }

  // Both wrappers end in a checksum.
  [[nodiscard]] bool may_stop_early(Bytes /*packed*/, std::size_t /*size*/) const override { return false; }

  z_stream decoder_{};
  Bytes input_;
  bool is_in_member_ = false;
};

}  // namespace

std::unique_ptr<Compressor> make_deflate() { return std::make_unique<Deflate>(); }

}  // namespace spotweld::io::zarr
