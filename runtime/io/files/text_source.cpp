#include "runtime/io/files/text_source.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>

#include <fmt/core.h>
#include <iconv.h>

#include <spotweld/formats.h>

#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

Encoding encoding_of(InputFile& input) {
  constexpr Encoding kMarked[] = {
      {kUtf8Mark}, {"\xFF\xFE", {"\n\0", 2}, "UTF-16LE"}, {"\xFE\xFF", {"\0\n", 2}, "UTF-16BE"}};
  for (const Encoding& encoding : kMarked) {
    if (input.peek(encoding.mark.size()) == encoding.mark) return encoding;
  }
  return {};
}

// What comes before the first character zero, if there is one near the start.
std::optional<std::string_view> before_zero(InputFile& input) {
  constexpr std::size_t kSampleSize = 8192;
  const std::string zero(encoding_of(input).line_feed.size(), '\0');
  const std::string_view sample = input.peek(kSampleSize);
  for (std::size_t at = sample.find(zero); at != std::string_view::npos; at = sample.find(zero, at + 1)) {
    if (at % zero.size() == 0) return sample.substr(0, at);
  }
  return std::nullopt;
}

}  // namespace

bool is_text(InputFile& input) { return !before_zero(input); }

TextSource::TextSource(InputFile& input)
    : ByteSource(input.name()), input_(input), encoding_(encoding_of(input)) {
  if (const auto start = before_zero(input)) {
    const std::int64_t line = 1 + std::ranges::count(*start, '\n');
    throw Error(
        ErrorCode::unsupported, name(),
        fmt::format("this is not text: line {} has a zero byte\n  hint: text must be UTF-8, or UTF-16 "
                    "with a byte-order mark, and plain, gzip or zstd",
                    line),
        line);
  }
  std::array<char, kUtf8Mark.size()> skipped{};
  input.read(std::span(skipped).first(encoding_.mark.size()));
  if (encoding_.is_utf8()) return;
  void* const converter = ::iconv_open("UTF-8", encoding_.name);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) fail_from_errno(name(), "convert UTF-16");
  converter_.reset(converter, ::iconv_close);
}

std::size_t TextSource::read(std::span<char> buffer) {
  if (!converter_) return input_.read(buffer);
  std::size_t filled = hand_over(decoded_, buffer);
  while (filled < buffer.size() && decode_block()) filled += hand_over(decoded_, buffer.subspan(filled));
  return filled;
}

bool TextSource::decode_block() {
  const std::size_t kept = undecoded_.size();
  undecoded_.resize(kept + kBlockSize);
  const std::size_t count = input_.read(std::span(undecoded_).subspan(kept));
  undecoded_.resize(kept + count);
  decoded_.resize(2 * undecoded_.size());

  char* from = undecoded_.data();
  char* to = decoded_.data();
  std::size_t left = undecoded_.size();
  std::size_t room = decoded_.size();
  const bool is_invalid = ::iconv(converter_.get(), &from, &left, &to, &room) == SIZE_MAX && errno == EILSEQ;
  decoded_.resize(decoded_.size() - room);
  undecoded_.erase(0, undecoded_.size() - left);

  line_ += std::ranges::count(decoded_, '\n');
  if (is_invalid) fail_at_line(name(), line_, "the UTF-16 text has an unpaired surrogate");
  if (count == 0 && left > 0) fail_at_line(name(), line_, "the UTF-16 text ends inside a character");
  return count > 0;
}

}  // namespace spotweld::io

std::string spotweld::read_text(const std::filesystem::path& path) {
  return io::naming_memory_failure(path.string(), [&] {
    io::InputFile input(path);
    return io::TextSource(input).read_rest();
  });
}
