#pragma once

// The rules of IR text that the printer and the parser share.

#include <string>
#include <string_view>

namespace spotweld::ir::text {

/// How tightly an infix operator binds, from 1 up. Zero for any other text.
int precedence(std::string_view symbol);
inline constexpr int kPrefixPrecedence = 11;

/// Whether `name` cannot be a variable's.
bool is_reserved(std::string_view name);

/// In a string, a backslash and one of these letters stand for the character at that place in `kEscaped`.
inline constexpr std::string_view kEscapeLetters = "nrt\"\\";
inline constexpr std::string_view kEscaped = "\n\r\t\"\\";

/// `text` as a string token of printable ASCII that reads back as itself.
std::string quote(std::string_view text);

}  // namespace spotweld::ir::text
