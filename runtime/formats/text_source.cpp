#include "runtime/formats/text_source.h"

#include <array>

#include <fmt/core.h>

#include <spotweld/formats.h>

#include "runtime/formats/failure.h"
#include "runtime/formats/npy_header.h"
#include "runtime/formats/unicode.h"

namespace spotweld::formats {
namespace {

using namespace std::string_view_literals;

struct ForeignFormat {
  std::string_view magic;
  std::string_view name;
  std::string_view hint;
};

constexpr std::string_view kUnpack = "unpack it first; only gzip is read directly";
constexpr std::string_view kSaveAsText = "save it as UTF-8 text";
constexpr ForeignFormat kForeignFormats[] = {
    {"BZh91AY", "bzip2 data", kUnpack},
    {"\xFD\x37zXZ", "xz data", kUnpack},
    {"\x28\xB5\x2F\xFD", "zstd data", kUnpack},
    {"\x89HDF", "an HDF5 file", "export it as Matrix Market or with scipy.sparse.save_npz"},
    {kZipMagic, "a zip archive, a workbook or an .npz file", kSaveAsText},
    {kNpyMagic, "an .npy file", kSaveAsText},
    {"\xFF\xFE\0\0"sv, "UTF-32", kSaveAsText},
    {"\0\0\xFE\xFF"sv, "UTF-32", kSaveAsText},
};

void refuse_foreign_format(InputFile& input) {
  for (const auto& [magic, name, hint] : kForeignFormats) {
    if (input.peek(magic.size()) != magic) continue;
    fail(input.name(), fmt::format("expected text, but this is {}\n  hint: {}", name, hint),
         ErrorCode::unsupported);
  }
  constexpr std::size_t kTarMagicOffset = 257;
  constexpr std::string_view kTarMagic = "ustar";
  const std::string_view start = input.peek(kTarMagicOffset + kTarMagic.size());
  if (start.ends_with(kTarMagic) && start.find('\0') != std::string_view::npos) {
    fail(input.name(), fmt::format("expected text, but this is a tar archive\n  hint: {}", kUnpack),
         ErrorCode::unsupported);
  }
}

bool skip_mark(InputFile& input, std::string_view mark) {
  if (input.peek(mark.size()) != mark) return false;
  std::array<char, 4> skipped{};
  input.read(std::span(skipped).first(mark.size()));
  return true;
}

// Consumes the byte-order mark, if there is one.
std::optional<std::endian> detect_utf16(InputFile& input) {
  if (skip_mark(input, "\xEF\xBB\xBF")) return std::nullopt;
  if (skip_mark(input, "\xFF\xFE")) return std::endian::little;
  if (skip_mark(input, "\xFE\xFF")) return std::endian::big;
  // Without a mark, a first character from ASCII gives UTF-16 away by its zero byte.
  const std::string_view first = input.peek(2);
  if (first.size() < 2 || (first[0] == 0) == (first[1] == 0)) return std::nullopt;
  return first[0] == 0 ? std::endian::big : std::endian::little;
}

}  // namespace

TextSource::TextSource(InputFile& input) : ByteSource(input.name()), input_(input) {
  refuse_foreign_format(input);
  utf16_ = detect_utf16(input);
}

std::size_t TextSource::read(std::span<char> buffer) {
  if (!utf16_) return input_.read(buffer);
  std::size_t filled = hand_over(decoded_, buffer);
  while (filled < buffer.size() && decode_utf16_block())
    filled += hand_over(decoded_, buffer.subspan(filled));
  return filled;
}

bool TextSource::decode_utf16_block() {
  std::string bytes(kBlockSize, '\0');
  bytes.resize(input_.read(bytes));
  if (bytes.size() % 2 != 0 || (bytes.empty() && high_surrogate_ != 0)) {
    fail(name(), "the UTF-16 text ends inside a character");
  }
  const std::size_t high_byte = utf16_ == std::endian::little ? 1 : 0;
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    const char32_t unit = (bytes[at + high_byte] & 0xFF) << 8 | (bytes[at + 1 - high_byte] & 0xFF);
    const bool is_low_surrogate = (unit & 0xFC00) == 0xDC00;
    if (is_low_surrogate != (high_surrogate_ != 0)) fail(name(), "the UTF-16 text has an unpaired surrogate");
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

}  // namespace spotweld::formats

std::string spotweld::read_text(const std::filesystem::path& path) {
  return formats::naming_memory_failure(path.string(), [&] {
    formats::InputFile input(path);
    return formats::TextSource(input).read_rest();
  });
}
