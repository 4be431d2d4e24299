#include "runtime/io/files/input_file.h"

#include <cerrno>
#include <utility>

#include <fcntl.h>
#include <unistd.h>

#include "runtime/io/files/gzip.h"
#include "runtime/io/files/zstd_stream.h"
#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

bool is_standard_input(const std::filesystem::path& path) { return path == "-"; }

class RawFile final : public ByteSource {
 public:
  RawFile(const std::filesystem::path& path, const std::string& name)
      : ByteSource(name),
        descriptor_(is_standard_input(path) ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                            : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) fail_from_errno(name, "open");
  }
  ~RawFile() override { ::close(descriptor_); }

  std::size_t read(std::span<char> buffer) override {
    std::size_t filled = 0;
    while (filled < buffer.size() && !ended_) {
      const ssize_t count = ::read(descriptor_, buffer.data() + filled, buffer.size() - filled);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) fail_from_errno(name(), "read");
      filled += static_cast<std::size_t>(count);
      ended_ = count == 0;
    }
    return filled;
  }

 private:
  int descriptor_;
  bool ended_ = false;  // A terminal reports its end only once.
};

}  // namespace

std::string input_name(const std::filesystem::path& path) {
  return is_standard_input(path) ? "standard input" : path.string();
}

std::unique_ptr<ByteSource> open_stored(const std::filesystem::path& path) {
  return std::make_unique<RawFile>(path, input_name(path));
}

InputFile::InputFile(const std::filesystem::path& path) : InputFile(open_stored(path)) {
  std::error_code ignored;
  is_plain_file_ = compression_ == Compression::none && !is_standard_input(path) &&
                   std::filesystem::is_regular_file(path, ignored);
}

InputFile::InputFile(std::unique_ptr<ByteSource> stored)
    : ByteSource(stored->name()), source_(std::move(stored)) {
  if (peek(kGzipMagic.size()) == kGzipMagic) {
    compression_ = Compression::gzip;
    source_ = gunzip(std::exchange(peeked_, {}), std::move(source_));
  } else if (is_zstd_magic(peek(kZstdMagicSize))) {
    compression_ = Compression::zstd;
    source_ = unzstd(std::exchange(peeked_, {}), std::move(source_));
  }
}

std::size_t InputFile::read(std::span<char> buffer) {
  const std::size_t count = hand_over(peeked_, buffer);
  return count + source_->read(buffer.subspan(count));
}

std::string_view InputFile::peek(std::size_t count) {
  if (const std::size_t held = peeked_.size(); held < count) {
    peeked_.resize(count);
    peeked_.resize(held + source_->read(std::span(peeked_).subspan(held)));
  }
  return std::string_view(peeked_).substr(0, count);
}

}  // namespace spotweld::io
