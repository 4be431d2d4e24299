#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace spotweld::io {

/// `text` with digits in place of each NaN and Infinity, which Python's json writes bare, so that a strict
/// parser can check it. Strings change too, but every byte keeps its position.
inline std::string with_finite_numbers(std::string text) {
  for (const std::string_view word : {"NaN", "Infinity"}) {
    for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at))
      text.replace(at, word.size(), word.size(), '1');
  }
  return text;
}

}  // namespace spotweld::io
