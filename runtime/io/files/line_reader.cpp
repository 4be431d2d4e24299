#include "runtime/io/files/line_reader.h"

#include <algorithm>
#include <utility>

#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

// Stops a binary file from being gathered whole in search of a line's end.
constexpr std::size_t kLongestLine = std::size_t{16} << 20;

// In blocks of a fixed length, which the compiler counts in lanes.
std::int64_t count_lines(std::string_view text) {
  constexpr std::size_t kBlock = 128;
  std::int64_t count = 0;
  for (; text.size() >= kBlock; text.remove_prefix(kBlock)) {
    std::uint8_t found = 0;
    for (std::size_t i = 0; i < kBlock; ++i) found += static_cast<std::uint8_t>(text[i] == '\n');
    count += found;
  }
  return count + std::ranges::count(text, '\n');
}

}  // namespace

std::optional<std::string_view> LineReader::next() {
  std::size_t end = std::string_view(buffer_).find('\n', line_start_);
  while (end == std::string_view::npos) {
    const std::size_t searched = buffer_.size() - line_start_;
    if (searched > kLongestLine) fail_at_line(name(), line_number_ + 1, "the line is longer than 16 MiB");
    if (!refill()) {
      if (buffer_.empty()) return std::nullopt;
      buffer_ += '\n';
    }
    end = buffer_.find('\n', searched);
  }
  ++line_number_;
  const std::size_t start = std::exchange(line_start_, end + 1);
  return std::string_view(buffer_.data() + start, end - start);
}

std::optional<TextBlock> LineReader::next_block() {
  const auto first = next();
  if (!first) return std::nullopt;
  const std::string_view text = buffer_;
  const std::size_t end = text.rfind('\n') + 1;
  TextBlock block{std::string(first->data(), text.data() + end), line_number_};
  line_number_ += count_lines(text.substr(line_start_, end - line_start_));
  line_start_ = end;
  return block;
}

void LineReader::fail(const std::string& message, ErrorCode code) const {
  fail_at_line(name(), line_number_, message, code);
}

bool LineReader::refill() {
  buffer_.erase(0, std::exchange(line_start_, 0));
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + kBlockSize);
  const std::size_t count = text_.read(std::span(buffer_).subspan(kept));
  buffer_.resize(kept + count);
  if (after_carriage_return_ || buffer_.find('\r', kept) != std::string::npos) unify_line_ends(kept);
  return count > 0;
}

void LineReader::unify_line_ends(std::size_t start) {
  std::size_t end = start;
  for (const char byte : std::string_view(buffer_).substr(start)) {
    if (byte != '\n' || !after_carriage_return_) buffer_[end++] = byte == '\r' ? '\n' : byte;
    after_carriage_return_ = byte == '\r';
  }
  buffer_.resize(end);
}

}  // namespace spotweld::io
