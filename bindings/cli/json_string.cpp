#include "json_string.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <stdexcept>

#include <fmt/core.h>

#include "console.h"

namespace spotweld::cli {
namespace {

constexpr std::string_view kEscapeLetters = "\"\\bfnrt";
constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";

bool is_surrogate(std::uint32_t code) { return code >= 0xD800 && code <= 0xDFFF; }

std::string encode(std::uint32_t code) {
  if (code < 0x80) return {static_cast<char>(code)};
  const int size = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  std::string bytes(size, '\0');
  for (int i = size - 1; i > 0; --i, code >>= 6) bytes[i] = static_cast<char>(0x80 | (code & 0x3F));
  bytes[0] = static_cast<char>((0xFF00 >> size) | code);
  return bytes;
}

// The size of the character that `text` starts with, or 0 if that is not UTF-8.
std::size_t character_size(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  const auto size = static_cast<std::size_t>(std::countl_one(first));
  if (size == 0) return 1;
  if (size == 1 || size > 4) return 0;
  std::uint32_t code = first & (0x7FU >> size);
  for (const char byte : text.substr(1, size - 1)) code = code << 6 | (byte & 0x3F);
  // Only a character that is whole, and in its shortest form, comes back as it was.
  return code <= 0x10FFFF && !is_surrogate(code) && text.starts_with(encode(code)) && code >= 0x80 ? size : 0;
}

std::uint32_t take_code_unit(std::string_view& rest) {
  const std::string_view escape = rest.substr(0, 6);
  const char* const end = escape.data() + escape.size();
  std::uint32_t unit = 0;
  if (escape.size() < 6 || std::from_chars(escape.data() + 2, end, unit, 16).ptr != end)
    throw std::invalid_argument("expected four hexadecimal digits in " + excerpt(escape));
  rest.remove_prefix(escape.size());
  return unit;
}

std::string take_escape(std::string_view& rest) {
  if (rest.starts_with("\\u")) {
    const std::uint32_t first = take_code_unit(rest);
    if (!is_surrogate(first)) return encode(first);
    const std::uint32_t second = first < 0xDC00 && rest.starts_with("\\u") ? take_code_unit(rest) : 0;
    if (second < 0xDC00 || second > 0xDFFF)
      throw std::invalid_argument(fmt::format("\\u{:04x} is only half of a surrogate pair", first));
    return encode(0x10000 + ((first - 0xD800) << 10) + (second - 0xDC00));
  }
  const char letter = rest[1];
  const std::size_t known = kEscapeLetters.find(letter);
  if (known == std::string_view::npos && letter != '/') {
    const std::size_t size = 1 + character_size(rest.substr(1));
    throw std::invalid_argument(excerpt(rest.substr(0, size)) + " is not one of JSON's escapes");
  }
  rest.remove_prefix(2);
  return {letter == '/' ? letter : kEscaped[known]};
}

}  // namespace

bool is_json_string(const Type& type) {
  if (type.is(LogicalKind::category)) return is_json_string(type.category_values());
  if (!type.is_logical()) return type.is_string();
  return !type.is(LogicalKind::decimal) && !type.is(LogicalKind::i128) && !type.is(LogicalKind::f16);
}

std::string take_json_string(std::string_view& rest) {
  std::string text;
  rest.remove_prefix(1);
  while (!rest.starts_with('"')) {
    if (rest.empty() || rest == "\\") throw std::invalid_argument("this string has no closing quote");
    const auto byte = static_cast<unsigned char>(rest[0]);
    if (byte < ' ')
      throw std::invalid_argument(
          fmt::format("a string holds a control character; write it as \\u{:04x}", byte));
    if (byte == '\\') {
      text += take_escape(rest);
      continue;
    }
    const std::size_t size = character_size(rest);
    if (size == 0)
      throw std::invalid_argument(
          fmt::format("byte {} of this string, {:#04x}, is not UTF-8", text.size(), byte));
    text += rest.substr(0, size);
    rest.remove_prefix(size);
  }
  rest.remove_prefix(1);
  return text;
}

void append_json_string(std::string& json, std::string_view text) {
  json += '"';
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text[0]);
    const std::size_t size = character_size(text);
    if (size == 0) {
      json += "\\ufffd";
    } else if (byte >= ' ' && byte != '"' && byte != '\\') {
      json += text.substr(0, size);
    } else if (const std::size_t known = kEscaped.find(text[0]); known != std::string_view::npos) {
      json += {'\\', kEscapeLetters[known]};
    } else {
      json += fmt::format("\\u{:04x}", byte);
    }
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  json += '"';
}

}  // namespace spotweld::cli
