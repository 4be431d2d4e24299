#include "runtime/system/unicode.h"

#include <cstring>

#include <simdjson.h>
#include <utf8proc.h>

namespace spotweld::io {
namespace {

// Takes the first character off `text`, unless it is ill-formed.
std::optional<char32_t> take_character(std::string_view& text) {
  utf8proc_int32_t code = 0;
  const auto size =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  if (size < 0) return std::nullopt;
  text.remove_prefix(size);
  return code;
}

}  // namespace

void append_utf8(std::string& text, char32_t code) {
  char bytes[4] = {static_cast<char>(code)};
  // Lists of ids have millions of characters, nearly all of them ASCII.
  if (code < 0x80) return text.push_back(bytes[0]);
  text.append(bytes, utf8proc_encode_char(code, reinterpret_cast<utf8proc_uint8_t*>(bytes)));
}

std::optional<char32_t> append_utf32(std::string& text, std::string_view bytes, bool is_swapped) {
  for (char32_t code = 0; bytes.size() >= sizeof code; bytes.remove_prefix(sizeof code)) {
    std::memcpy(&code, bytes.data(), sizeof code);
    if (is_swapped) code = __builtin_bswap32(code);
    if (code >= 0x80 && !utf8proc_codepoint_valid(static_cast<utf8proc_int32_t>(code))) return code;
    append_utf8(text, code);
  }
  return std::nullopt;
}

std::optional<std::u32string> decode_utf8(std::string_view text) {
  std::u32string codes;
  while (!text.empty()) {
    const std::optional<char32_t> code = take_character(text);
    if (!code) return std::nullopt;
    codes += *code;
  }
  return codes;
}

std::optional<std::size_t> find_invalid_utf8(std::string_view text) {
  if (simdjson::validate_utf8(text)) return std::nullopt;
  for (std::string_view rest = text; !rest.empty();) {
    if (!take_character(rest)) return text.size() - rest.size();
  }
  return std::nullopt;
}

}  // namespace spotweld::io
