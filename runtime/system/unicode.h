#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace spotweld::io {

/// `code` must be a character: no surrogate, and at most U+10FFFF.
void append_utf8(std::string& text, char32_t code);

/// Appends UTF-32 to `text` as UTF-8. Stops at the first code that is no character, and gives it.
[[nodiscard]] std::optional<char32_t> append_utf32(std::string& text, std::string_view bytes,
                                                   bool is_swapped);

/// The characters of `text`, or nothing if it is not well-formed UTF-8.
[[nodiscard]] std::optional<std::u32string> decode_utf8(std::string_view text);

/// Where the first ill-formed character of `text` starts, if there is one.
[[nodiscard]] std::optional<std::size_t> find_invalid_utf8(std::string_view text);

}  // namespace spotweld::io
