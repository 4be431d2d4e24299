#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <spotweld/type.h>

namespace spotweld::cli {

/// Whether JSON has the values of `type` as strings: text, times, UUIDs, and categories of those.
[[nodiscard]] bool is_json_string(const Type& type);

/// The offset of the quote that closes the one at `at`, or else the size of the text.
[[nodiscard]] std::size_t closing_quote(std::string_view text, std::size_t at);

/// Takes the JSON string that `rest` starts with off it, and gives its text as UTF-8. Throws a
/// `std::invalid_argument` that says what is wrong with it.
[[nodiscard]] std::string take_json_string(std::string_view& rest);

/// Appends `text` as a JSON string. What is not UTF-8 becomes U+FFFD.
void append_json_string(std::string& json, std::string_view text);

}  // namespace spotweld::cli
