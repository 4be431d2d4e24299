#include "runtime/io/files/gzip.h"

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/core.h>
#include <zlib.h>

#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

// zlib's own gzread would take a damaged second member for trailing garbage, and drop it silently.
class GzipSource final : public ByteSource {
 public:
  GzipSource(std::string start, std::unique_ptr<ByteSource> rest)
      : ByteSource(rest->name()), rest_(std::move(rest)), packed_(std::move(start)) {
    constexpr int kGzipWrapper = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipWrapper) != Z_OK) throw std::bad_alloc();
    offer(packed_.size());
  }
  ~GzipSource() override { inflateEnd(&stream_); }

  std::size_t read(std::span<char> buffer) override {
    std::size_t filled = 0;
    while (filled < buffer.size() && (inside_member_ || start_next_member())) {
      filled += unpack_some(buffer.subspan(filled));
    }
    return filled;
  }

 private:
  void offer(std::size_t count) {
    stream_.next_in = reinterpret_cast<Bytef*>(packed_.data());
    stream_.avail_in = static_cast<uInt>(count);
  }

  bool has_input() {
    if (stream_.avail_in == 0) {
      packed_.resize(kBlockSize);
      offer(rest_->read(packed_));
    }
    return stream_.avail_in > 0;
  }

  bool start_next_member() {
    // Block devices and some archivers pad with zeros.
    for (; has_input() && *stream_.next_in == 0; --stream_.avail_in) ++stream_.next_in;
    inside_member_ = has_input();
    inflateReset(&stream_);
    return inside_member_;
  }

  std::size_t unpack_some(std::span<char> buffer) {
    if (!has_input()) fail(name(), "the gzip data is truncated\n  hint: copy or download the file again");
    const auto room =
        static_cast<uInt>(std::min<std::size_t>(buffer.size(), std::numeric_limits<uInt>::max()));
    stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream_.avail_out = room;
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status != Z_OK && status != Z_STREAM_END) {
      fail(name(), fmt::format("the gzip data is corrupt ({})", stream_.msg ? stream_.msg : zError(status)));
    }
    inside_member_ = status != Z_STREAM_END;
    return room - stream_.avail_out;
  }

  std::unique_ptr<ByteSource> rest_;
  std::string packed_;
  z_stream stream_{};
  bool inside_member_ = true;
};

}  // namespace

std::unique_ptr<ByteSource> gunzip(std::string start, std::unique_ptr<ByteSource> rest) {
  return std::make_unique<GzipSource>(std::move(start), std::move(rest));
}

}  // namespace spotweld::io
