#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace spotweld::io {

/// Whether Unicode's encodings can hold `code`, which excludes the surrogates.
constexpr bool is_character(char32_t code) { return code < 0xD800 || (code > 0xDFFF && code <= 0x10FFFF); }

/// Requires `is_character(code)`.
void append_utf8(std::string& text, char32_t code);

/// The characters of `text`, or nothing if it is not well-formed UTF-8.
[[nodiscard]] std::optional<std::u32string> decode_utf8(std::string_view text);

/// Where the first ill-formed character of `text` starts, if there is one.
[[nodiscard]] std::optional<std::size_t> find_invalid_utf8(std::string_view text);

}  // namespace spotweld::io
