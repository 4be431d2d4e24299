#include "ir/text/lexer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include <fmt/format.h>

#include "ir/core/operators.h"
#include "ir/core/spelling.h"
#include "ir/text/diagnostic.h"

namespace spotweld::ir::text {
namespace {

constexpr auto kPairs = std::to_array<std::string_view>({"==", "!=", "<=", ">=", "&&", "||", "<<", ">>"});
constexpr std::string_view kSingles = "+-*/%&|^!<>=()[]{},.:;?@";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

std::size_t end_of_number(std::string_view source, std::size_t at) {
  const bool is_hex = source.substr(at).starts_with("0x");
  for (; at < source.size(); ++at) {
    const char c = source[at];
    const bool is_sign =
        (c == '-' || c == '+') && !is_hex && (source[at - 1] == 'e' || source[at - 1] == 'E');
    if (!is_word(c) && c != '.' && !is_sign) break;
  }
  return at;
}

// A backslash that starts no escape stands for itself, as every one does in Weld.
char read_character(std::string_view source, std::size_t& at) {
  const char c = source[at++];
  if (c != '\\' || at == source.size()) return c;
  if (const std::size_t escape = kEscapeLetters.find(source[at]); escape != std::string_view::npos) {
    ++at;
    return kEscaped[escape];
  }
  if (source[at] != 'x' || source.size() - at < 3) return c;
  const char* digits = source.data() + at + 1;
  unsigned char byte = 0;
  if (std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2) return c;
  at += 3;
  return static_cast<char>(byte);
}

Token read_string(std::string_view source, std::size_t& at) {
  Token token{Token::Kind::string, "", at++};
  while (at < source.size() && source[at] != '"') token.text += read_character(source, at);
  if (at++ == source.size()) fail_at(source, token.offset, "this string has no closing quote");
  return token;
}

Token read_token(std::string_view source, std::size_t& at) {
  if (source[at] == '"') return read_string(source, at);
  const std::size_t start = at;
  Token::Kind kind = Token::Kind::symbol;
  if (is_digit(source[at])) {
    kind = Token::Kind::number;
    at = end_of_number(source, at);
  } else if (is_word(source[at])) {
    kind = Token::Kind::name;
    while (at < source.size() && is_word(source[at])) ++at;
  } else if (std::ranges::find(kPairs, source.substr(at, 2)) != kPairs.end()) {
    at += 2;
  } else if (kSingles.find(source[at++]) == std::string_view::npos) {
    fail_at(source, start, "this character is not part of the language");
  }
  return {kind, std::string(source.substr(start, at - start)), start};
}

// Takes the suffix off `digits`, and gives the kind that it, or else the form of the digits, stands for.
ScalarKind take_suffix(std::string_view& digits, int base) {
  const auto take = [&](std::string_view suffix) {
    const bool found = digits.ends_with(suffix);
    if (found) digits.remove_suffix(suffix.size());
    return found;
  };
  if (take("si")) return ScalarKind::i16;
  if (take("l") || take("L")) return ScalarKind::i64;
  if (digits.size() > 1 && (take("c") || take("C"))) return ScalarKind::i8;
  if (base != 10) return ScalarKind::i32;
  if (take("f") || take("F")) return ScalarKind::f32;
  return digits.find_first_of(".eE") == std::string_view::npos ? ScalarKind::i32 : ScalarKind::f64;
}

}  // namespace

std::vector<Token> tokenize(std::string_view source) {
  constexpr std::size_t kMostMebibytes = 4;
  if (source.size() > kMostMebibytes << 20) {
    fail_at(source, kMostMebibytes << 20,
            fmt::format("the text has more than {} MiB; pass large tables as arguments", kMostMebibytes));
  }
  std::vector<Token> tokens;
  for (std::size_t at = 0; (at = source.find_first_not_of(" \t\r\n", at)) != std::string_view::npos;) {
    if (source[at] == '#') {
      at = source.find_first_of("\r\n", at);
    } else {
      tokens.push_back(read_token(source, at));
    }
  }
  tokens.push_back({Token::Kind::end, "", source.find_last_not_of(" \t\r\n") + 1});
  return tokens;
}

Scalar parse_number(std::string_view source, const Token& token, bool negative) {
  std::string_view digits = token.text;
  const int base = digits.starts_with("0x") ? 16 : digits.starts_with("0b") ? 2 : 10;
  if (base != 10) digits.remove_prefix(2);
  const ScalarKind kind = take_suffix(digits, base);
  const std::string text = (negative ? "-" : "") + std::string(digits);
  return dispatch(kind, [&]<class T>(T value) {
    const char* end = text.data() + text.size();
    std::from_chars_result read{};
    if constexpr (std::is_floating_point_v<T>) {
      read = std::from_chars(text.data(), end, value);
    } else if constexpr (!std::is_same_v<T, bool>) {
      read = std::from_chars(text.data(), end, value, base);
    }
    if (read.ec == std::errc::result_out_of_range) {
      const char* hint = kind == ScalarKind::i32 ? "; an i64 ends in L" : "";
      if (kind == ScalarKind::i8 && base == 16) hint = ", which its last letter asks for; an i64 ends in L";
      fail_at(source, token.offset, fmt::format("{} does not fit {}{}", token.text, name_of(kind), hint));
    }
    if (read.ec != std::errc() || read.ptr != end)
      fail_at(source, token.offset, token.text + " is not a number");
    return Scalar::of(value);
  });
}

}  // namespace spotweld::ir::text
