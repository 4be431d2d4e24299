#include "runtime/io/files/input_file.h"

#include <cerrno>
#include <utility>

#include <fcntl.h>
#include <unistd.h>

#include "runtime/io/files/fault.h"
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

/// The contents of the compressed stream that is `start` followed by `rest`.
class UnpackedFile final : public ByteSource {
 public:
  UnpackedFile(Compression compression, std::string start, std::unique_ptr<ByteSource> rest)
      : ByteSource(rest->name()),
        decoder_(StreamDecoder::make(compression, StreamDecoder::Window::large)),
        rest_(std::move(rest)),
        block_(std::move(start)) {}

  std::size_t read(std::span<char> buffer) override try {
    std::span<std::byte> room = std::as_writable_bytes(buffer);
    while (true) {
      decoder_->decode(unread_, room, is_last_block_);
      if (room.empty() || is_last_block_) return buffer.size() - room.size();
      block_.resize(kBlockSize);
      unread_ = std::as_bytes(std::span(block_).first(rest_->read(block_)));
      is_last_block_ = unread_.size() < kBlockSize;
    }
  } catch (const Fault& fault) {
    fail(name(), fault.what(), fault.code);
  }

 private:
  std::unique_ptr<StreamDecoder> decoder_;
  std::unique_ptr<ByteSource> rest_;
  std::string block_;
  Bytes unread_ = std::as_bytes(std::span(block_));
  bool is_last_block_ = false;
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
  compression_ = compression_of(peek(kCompressionMagicSize));
  if (compression_ != Compression::none)
    source_ = std::make_unique<UnpackedFile>(compression_, std::exchange(peeked_, {}), std::move(source_));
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
