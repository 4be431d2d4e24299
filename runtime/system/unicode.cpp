#include "runtime/system/unicode.h"

#include <array>
#include <bit>

#include <simdjson.h>

namespace spotweld::io {
namespace {

// Indexed by the number of continuation bytes.
constexpr std::array<char32_t, 4> kLeastCode = {0, 0x80, 0x800, 0x10000};
constexpr std::array<char32_t, 4> kLeadBits = {0, 0xC0, 0xE0, 0xF0};

// Takes the first character off `text`, unless it is ill-formed.
std::optional<char32_t> take_character(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const int ones = std::countl_one(lead);
  const std::size_t following = ones == 0 ? 0 : ones - 1;
  if (ones == 1 || ones > 4 || following >= text.size()) return std::nullopt;
  char32_t code = lead ^ kLeadBits[following];
  for (const char byte : text.substr(1, following)) {
    if ((byte & 0xC0) != 0x80) return std::nullopt;
    code = code << 6 | (byte & 0x3F);
  }
  if (code < kLeastCode[following] || !is_character(code)) return std::nullopt;
  text.remove_prefix(following + 1);
  return code;
}

}  // namespace

void append_utf8(std::string& text, char32_t code) {
  int following = (code >= kLeastCode[1]) + (code >= kLeastCode[2]) + (code >= kLeastCode[3]);
  text += static_cast<char>(kLeadBits[following] | code >> 6 * following);
  while (following-- > 0) text += static_cast<char>(0x80 | (code >> 6 * following & 0x3F));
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
