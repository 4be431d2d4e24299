#include "runtime/io/zarr/codecs/deflate.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include <isa-l/igzip_lib.h>

#include "runtime/io/files/fault.h"

namespace spotweld::io::zarr {
namespace {

// ISA-L counts in 32 bits.
constexpr std::size_t kLongestIsalStep = std::size_t{1} << 30;

template <class State>
int call_isal(int (*function)(State*), State& state, Bytes& from, std::span<std::byte>& to) {
  state.next_in = reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(from.data()));
  state.avail_in = std::min(from.size(), kLongestIsalStep);
  state.next_out = reinterpret_cast<std::uint8_t*>(to.data());
  state.avail_out = std::min(to.size(), kLongestIsalStep);
  const int status = function(&state);
  from = from.subspan(reinterpret_cast<const std::byte*>(state.next_in) - from.data());
  to = to.subspan(reinterpret_cast<std::byte*>(state.next_out) - to.data());
  return status;
}

class Inflater final : public StreamDecoder {
 public:
  explicit Inflater(std::string_view format) : StreamDecoder(format) { isal_inflate_init(&state_); }

  // Both wrappers end in a checksum.
  [[nodiscard]] bool may_stop_early(Bytes /*stream*/, std::size_t /*size*/) const override { return false; }

 private:
  void start_frame() override { isal_inflate_init(&state_); }

  bool step(Bytes& from, std::span<std::byte>& to) override {
    constexpr std::byte kGzipStart{0x1F};
    if (state_.crc_flag == ISAL_DEFLATE) {
      if (from.empty()) return false;
      state_.crc_flag = from.front() == kGzipStart ? ISAL_GZIP : ISAL_ZLIB;
    }
    const int status = call_isal(isal_inflate, state_, from, to);
    if (status != ISAL_DECOMP_OK)
      refuse_corrupt(status == ISAL_INCORRECT_CHECKSUM ? "incorrect data check" : "it cannot be inflated");
    return state_.block_state == ISAL_BLOCK_FINISH;
  }

  void skip_padding(Bytes& from) const override {
    while (!from.empty() && from.front() == std::byte{0}) from = from.subspan(1);
  }

  inflate_state state_{};
};

}  // namespace

std::unique_ptr<StreamDecoder> make_inflater(Compression compression) {
  return std::make_unique<Inflater>(compression == Compression::gzip ? "gzip" : "zlib");
}

Bytes deflate_quickly(Compression compression, Bytes plain, Buffer& to) {
  struct Deflater {
    isal_zstream stream;
    std::array<std::uint8_t, ISAL_DEF_LVL2_DEFAULT> tables;
  };
  const auto deflater = std::make_unique_for_overwrite<Deflater>();
  isal_zstream& stream = deflater->stream;
  isal_deflate_init(&stream);
  stream.level = 2;
  stream.level_buf = deflater->tables.data();
  stream.level_buf_size = deflater->tables.size();
  stream.gzip_flag = compression == Compression::gzip ? IGZIP_GZIP : IGZIP_ZLIB;
  const std::span<std::byte> room = to.first(plain.size() + plain.size() / 4 + 1024);
  std::span<std::byte> left = room;
  while (stream.internal_state.state != ZSTATE_END) {
    stream.end_of_stream = plain.size() <= kLongestIsalStep ? 1 : 0;
    if (left.empty() || call_isal(isal_deflate, stream, plain, left) != COMP_OK)
      throw Fault("the chunk cannot be deflated", ErrorCode::internal);
  }
  return room.first(room.size() - left.size());
}

}  // namespace spotweld::io::zarr
