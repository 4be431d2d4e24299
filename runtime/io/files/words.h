#pragma once

// Splits a line at white space and reads the numbers in it, whatever the locale.

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace spotweld::io {

constexpr bool is_space(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

constexpr void skip_spaces(std::string_view& text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
}

/// Removes the first word from `text` and returns it. Empty if there is none.
constexpr std::string_view take_word(std::string_view& text) {
  skip_spaces(text);
  std::size_t size = 0;
  while (size < text.size() && !is_space(text[size])) ++size;
  const std::string_view word(text.data(), size);
  text.remove_prefix(size);
  return word;
}

/// The nearest double to all of `word`: "1.5", "+.5e-3", Fortran's "1.0D+00", "inf" or "nan".
[[nodiscard]] std::optional<double> parse_real(std::string_view word);

/// A whole number in any spelling: "3", "+3", "3.0" or "1e+05". Nothing if it cannot be had exactly.
[[nodiscard]] std::optional<std::int64_t> parse_decorated_integer(std::string_view word);

/// The same, and fast for plain digits.
[[nodiscard]] inline std::optional<std::int64_t> parse_integer(std::string_view word) {
  std::int64_t value = 0;
  const char* const end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, value);
  if (error == std::errc() && stop == end) return value;
  return parse_decorated_integer(word);
}

}  // namespace spotweld::io
