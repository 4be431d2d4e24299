#include "runtime/io/files/text_source.h"

#include <array>

#include <fmt/core.h>

#include <spotweld/formats.h>

#include "runtime/system/file_error.h"
#include "runtime/system/unicode.h"

namespace spotweld::io {
namespace {

using namespace std::string_view_literals;

struct ForeignFormat {
  std::string_view magic;
  std::string_view name;
  std::string_view hint;
};

constexpr std::string_view kUnpack = "unpack it first; only gzip and zstd are read directly";
constexpr std::string_view kSaveAsText = "save it as UTF-8 text";
constexpr ForeignFormat kForeignFormats[] = {
    {"\xFD\x37zXZ", "xz data", kUnpack},
    {"\x89HDF", "an HDF5 file", "export it as Matrix Market or with scipy.sparse.save_npz"},
    {kZipMagic, "a zip archive, a workbook or an .npz file", kSaveAsText},
    {"\x93NUMPY", "an .npy file", kSaveAsText},
    {"\xFF\xFE\0\0"sv, "UTF-32", kSaveAsText},
    {"\0\0\xFE\xFF"sv, "UTF-32", kSaveAsText},
};

/// "BZh" and a level, then the mark of a block or of the end.
bool is_bzip2(InputFile& input) {
  const std::string_view start = input.peek(7);
  if (start.size() < 7 || !start.starts_with("BZh") || start[3] < '1' || start[3] > '9') return false;
  return start.ends_with("1AY") || start.ends_with("\x17\x72\x45");
}

std::optional<ForeignFormat> find_foreign_format(InputFile& input) {
  if (is_bzip2(input)) return ForeignFormat{"BZh", "bzip2 data", kUnpack};
  for (const ForeignFormat& format : kForeignFormats) {
    if (input.peek(format.magic.size()) == format.magic) return format;
  }
  constexpr std::size_t kTarMagicOffset = 257;
  constexpr std::string_view kTarMagic = "ustar";
  const std::string_view start = input.peek(kTarMagicOffset + kTarMagic.size());
  if (!start.ends_with(kTarMagic) || start.find('\0') == std::string_view::npos) return std::nullopt;
  return ForeignFormat{kTarMagic, "a tar archive", kUnpack};
}

struct Encoding {
  std::string_view mark;
  std::optional<std::endian> utf16;
};

Encoding detect_encoding(InputFile& input) {
  constexpr Encoding kMarked[] = {
      {kUtf8Mark}, {"\xFF\xFE", std::endian::little}, {"\xFE\xFF", std::endian::big}};
  for (const Encoding& encoding : kMarked) {
    if (input.peek(encoding.mark.size()) == encoding.mark) return encoding;
  }
  // Without a mark, a first character from ASCII gives UTF-16 away by its zero byte.
  const std::string_view first = input.peek(2);
  if (first.size() < 2 || (first[0] == 0) == (first[1] == 0)) return {};
  return {"", first[0] == 0 ? std::endian::big : std::endian::little};
}

char32_t unit_at(std::string_view bytes, std::size_t at, std::endian order) {
  const std::size_t high_byte = order == std::endian::little ? 1 : 0;
  return (bytes[at + high_byte] & 0xFF) << 8 | (bytes[at + 1 - high_byte] & 0xFF);
}

bool is_unusual_control(char32_t unit) {
  constexpr std::u32string_view kUsual = U"\a\b\t\n\v\f\r\x1A\x1B";
  return unit < ' ' && kUsual.find(unit) == std::u32string_view::npos;
}

}  // namespace

bool is_text(InputFile& input) {
  if (find_foreign_format(input)) return false;
  constexpr std::size_t kSampleSize = 8192;
  const Encoding encoding = detect_encoding(input);
  const std::string_view sample = input.peek(kSampleSize);
  if (!encoding.utf16) return sample.find('\0') == std::string_view::npos;
  for (std::size_t at = 0; at + 1 < sample.size(); at += 2) {
    const char32_t unit = unit_at(sample, at, *encoding.utf16);
    if (unit == 0 || (encoding.mark.empty() && is_unusual_control(unit))) return false;
  }
  return true;
}

TextSource::TextSource(InputFile& input) : ByteSource(input.name()), input_(input) {
  if (const auto format = find_foreign_format(input)) {
    fail(name(), fmt::format("expected text, but this is {}\n  hint: {}", format->name, format->hint),
         ErrorCode::unsupported);
  }
  const Encoding encoding = detect_encoding(input);
  mark_ = encoding.mark;
  utf16_ = encoding.utf16;
  std::array<char, kUtf8Mark.size()> skipped{};
  input.read(std::span(skipped).first(mark_.size()));
}

std::size_t TextSource::read(std::span<char> buffer) {
  if (!utf16_) return input_.read(buffer);
  std::size_t filled = hand_over(decoded_, buffer);
  while (filled < buffer.size() && decode_utf16_block())
    filled += hand_over(decoded_, buffer.subspan(filled));
  return filled;
}

void TextSource::fail_to_decode(const std::string& message) {
  is_broken_ = true;
  fail(name(), message);
}

bool TextSource::decode_utf16_block() {
  std::string bytes(kBlockSize, '\0');
  bytes.resize(input_.read(bytes));
  if (bytes.size() % 2 != 0 || (bytes.empty() && high_surrogate_ != 0)) {
    fail_to_decode("the UTF-16 text ends inside a character");
  }
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    const char32_t unit = unit_at(bytes, at, *utf16_);
    const bool is_low_surrogate = (unit & 0xFC00) == 0xDC00;
    if (is_low_surrogate != (high_surrogate_ != 0))
      fail_to_decode("the UTF-16 text has an unpaired surrogate");
    if (is_low_surrogate) {
      append_utf8(decoded_, 0x10000 + ((high_surrogate_ & 0x3FF) << 10 | (unit & 0x3FF)));
      high_surrogate_ = 0;
    } else if (is_character(unit)) {
      append_utf8(decoded_, unit);
    } else {
      high_surrogate_ = unit;
    }
  }
  return !bytes.empty();
}

}  // namespace spotweld::io

std::string spotweld::read_text(const std::filesystem::path& path) {
  return io::naming_memory_failure(path.string(), [&] {
    io::InputFile input(path);
    return io::TextSource(input).read_rest();
  });
}
