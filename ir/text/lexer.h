#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ir/core/scalar.h"

namespace spotweld::ir::text {

struct Token {
  enum class Kind : std::uint8_t { name, number, string, symbol, end };
  Kind kind = Kind::end;
  std::string text;        ///< A string has lost its quotes and escapes.
  std::size_t offset = 0;  ///< Where it starts in the source.
};

/// Splits `source` into tokens, of which the last is `end`. Comments run from `#` to the end of the line.
std::vector<Token> tokenize(std::string_view source);

/// The value of a number token, such as `7L` or `1.5e3f`, negated if `negative`.
Scalar parse_number(std::string_view source, const Token& token, bool negative);

}  // namespace spotweld::ir::text
