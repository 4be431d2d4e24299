#include "runtime/io/files/zstd_stream.h"

#include <new>
#include <utility>

#include <fmt/core.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

class ZstdSource final : public ByteSource {
 public:
  ZstdSource(std::string start, std::unique_ptr<ByteSource> rest)
      : ByteSource(rest->name()), rest_(std::move(rest)), packed_(std::move(start)) {
    if (!stream_) throw std::bad_alloc();
    // Large corpora are often packed with --long=31, which is past the default.
    ZSTD_DCtx_setParameter(stream_.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

  std::size_t read(std::span<char> buffer) override {
    ZSTD_outBuffer output{buffer.data(), buffer.size(), 0};
    while (output.pos < output.size) {
      const bool is_drained = !has_input();
      if (is_drained && !inside_frame_) break;
      const std::size_t filled = output.pos;
      unpack_some(output);
      if (is_drained && inside_frame_ && output.pos == filled)
        fail(name(), "the zstd data is truncated\n  hint: copy or download the file again");
    }
    return output.pos;
  }

 private:
  bool has_input() {
    if (input_.pos == input_.size) {
      packed_.resize(kBlockSize);
      input_ = {packed_.data(), rest_->read(packed_), 0};
    }
    return input_.pos < input_.size;
  }

  void unpack_some(ZSTD_outBuffer& output) {
    const std::size_t status = ZSTD_decompressStream(stream_.get(), &output, &input_);
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) throw std::bad_alloc();
    if (ZSTD_isError(status))
      fail(name(), fmt::format("the zstd data is corrupt ({})", ZSTD_getErrorName(status)));
    inside_frame_ = status != 0;
  }

  std::unique_ptr<ByteSource> rest_;
  std::string packed_;
  ZSTD_inBuffer input_{packed_.data(), packed_.size(), 0};
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> stream_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  bool inside_frame_ = true;
};

}  // namespace

bool is_zstd_magic(std::string_view magic) {
  const bool is_skippable =
      magic.size() == kZstdMagicSize && (magic[0] & 0xF0) == 0x50 && magic.ends_with("*M\x18");
  return magic == "\x28\xB5\x2F\xFD" || is_skippable;
}

std::unique_ptr<ByteSource> unzstd(std::string start, std::unique_ptr<ByteSource> rest) {
  return std::make_unique<ZstdSource>(std::move(start), std::move(rest));
}

}  // namespace spotweld::io
