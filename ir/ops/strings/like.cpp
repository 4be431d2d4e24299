// SQL's LIKE.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/core/error.h"
#include "ir/graph/bind.h"
#include "ir/interpreter/interpreter.h"
#include "ir/ops/basic/arguments.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/scalar/notation.h"
#include "ir/ops/scalar/ordering.h"
#include "ir/ops/strings/bytes.h"
#include "ir/ops/strings/letter_case.h"
#include "ir/ops/strings/utf8.h"

namespace spotweld::ir::ops {
namespace {
namespace like {

constexpr std::string_view kEndsInEscape = "the pattern ends with its escape character";
/// Each has code of its own.
constexpr std::size_t kMostParts = 8;

std::optional<char> escape_in(const Call& a, Case matching) {
  const std::string escape = a.optional(2) ? expect_constant_text("like", "the escape", a[2]) : "";
  if (escape.empty()) return std::nullopt;
  if (escape.size() > 1)
    throw Error(ErrorCode::invalid_value, "like", "the escape '" + escape + "' must be one ASCII character");
  if (const char small = escape[0] | ' '; matching != Case::sensitive && small >= 'a' && small <= 'z')
    throw Error(ErrorCode::invalid_value, "like", "the escape must be no letter where case is ignored");
  return escape[0];
}

/// The plain text between a pattern's wildcards.
struct Parts {
  Parts(std::string_view pattern, std::optional<char> escape) {
    for (std::size_t i = 0; i < pattern.size(); ++i) {
      const bool is_escape = pattern[i] == escape;
      if (is_escape && ++i == pattern.size())
        throw Error(ErrorCode::invalid_value, "like", std::string(kEndsInEscape));
      if (is_escape || (pattern[i] != '%' && pattern[i] != '_')) {
        texts.back() += pattern[i];
        continue;
      }
      has_underscore = has_underscore || pattern[i] == '_';
      if (texts.size() == 1 || !texts.back().empty()) texts.emplace_back();
    }
  }

  std::vector<std::string> texts = {""};
  bool has_underscore = false;
};

Expr has_in_turn(const Expr& bytes, std::span<const std::string> parts) {
  const Expr part = bytes_input(parts.front());
  const Expr at = find_bytes(bytes, part);
  if (parts.size() == 1) return at >= 0;
  return logical_and(at >= 0, has_in_turn(bytes_from(bytes, at + length(part)), parts.subspan(1)));
}

Expr matches_parts(const Expr& bytes, std::span<const std::string> parts) {
  const Expr prefix = bytes_input(parts.front());
  if (parts.size() == 1) return is_not_distinct(bytes, prefix);
  const Expr suffix = bytes_input(parts.back());
  const Expr first = parts.front().empty() ? integer(0) : length(prefix);
  const Expr end = parts.back().empty() ? length(bytes) : length(bytes) - length(suffix);
  Exprs tests;
  if (!parts.front().empty() && !parts.back().empty()) tests.push_back(first <= end);
  if (!parts.front().empty()) tests.push_back(has_prefix(bytes, prefix));
  if (!parts.back().empty()) tests.push_back(has_suffix(bytes, suffix));
  if (parts.size() > 2) {
    const Expr middle = tests.empty() ? bytes : bytes_between(bytes, first, end);
    tests.push_back(has_in_turn(middle, parts.subspan(1, parts.size() - 2)));
  }
  if (tests.empty()) return literal(true);
  Expr all = tests.back();
  for (std::size_t i = tests.size() - 1; i-- > 0;) all = logical_and(tests[i], all);
  return all;
}

// After a mismatch, the last percent sign takes one more character. No earlier one need ever take more.
Expr matches_pattern(const Expr& bytes, const Expr& pattern, std::optional<char> escape) {
  enum : std::uint8_t { kAt, kInPattern, kRetryAt, kRetryInPattern, kMatches };
  const Expr start = tuple({integer(0), integer(0), integer(0), integer(-1), literal(false)});
  return iterate(start, [&](const Expr& state) {
    const Expr i = state[kAt];
    const Expr j = state[kInPattern];
    const Expr has_byte = i < length(bytes);
    const Expr has_sign = j < length(pattern);
    const Expr is_last = j + 1 == length(pattern);
    const Expr byte = byte_at(bytes, i);
    const Expr sign = byte_at(pattern, j);
    Expr is_escape = literal(false);
    Expr wanted = sign;
    if (escape) {
      is_escape = has_sign & (sign == *escape);
      wanted = require(is_not(is_escape & is_last), byte_at(pattern, j + one_if(is_escape)),
                       {ErrorCode::invalid_value, "like", std::string(kEndsInEscape)});
    }
    const Expr is_any = (sign == '%') & is_not(is_escape);
    const Expr is_one = (sign == '_') & is_not(is_escape);
    const Expr advances = has_sign & (is_one | (byte == wanted));
    const Expr matches = (is_any & is_last) | is_not(has_byte | has_sign);
    const Expr retry = state[kRetryAt] + character_width(byte_at(bytes, state[kRetryAt]));
    const Expr step = tuple({i + if_else(is_one, character_width(byte), integer(1)),
                             j + 1 + one_if(is_escape), state[kRetryAt], state[kRetryInPattern], matches});
    const Expr back = tuple({retry, state[kRetryInPattern], retry, state[kRetryInPattern], matches});
    const Expr goes_on = is_any | (has_byte & (advances | (state[kRetryInPattern] >= 0)));
    return tuple({if_else(is_any, tuple({i, j + 1, i, j + 1, matches}), if_else(advances, step, back)),
                  goes_on & is_not(matches)});
  })[kMatches];
}

std::string folded_text(const std::string& text, Case matching) {
  if (matching == Case::sensitive) return text;
  const auto [program, inputs] = bind_graph(folded_bytes(bytes_input(text), matching));
  return format_value(interpret(program, inputs), Type::string());
}

Expr build(const Call& a, Case matching) {
  const std::optional<char> escape = escape_in(a, matching);
  std::optional<std::string> known = constant_text(a[1]);
  if (known) known = folded_text(*known, matching);
  const std::optional<Parts> parts = known ? std::optional(Parts(*known, escape)) : std::nullopt;
  return with_bytes("like", {a[0], a[1]}, [&](const Exprs& two) {
    const Expr bytes = folded_bytes(two[0], matching);
    const Expr matches =
        matches_pattern(bytes, known ? bytes_input(*known) : folded_bytes(two[1], matching), escape);
    if (!parts || parts->texts.size() > kMostParts) return matches;
    // Underscores are first taken for percent signs, which rules most strings out quickly.
    const Expr has_parts = matches_parts(bytes, parts->texts);
    return parts->has_underscore ? logical_and(has_parts, matches) : has_parts;
  });
}

}  // namespace like
}  // namespace

void declare_like(Operations& operations) {
  operations.add("like(s, pattern, case: sensitive|insensitive|ascii, escape?)",
                 "Whether all of `s` matches, where `%` stands for any characters and `_` for one",
                 [](const Call& a) { return like::build(a, a.option<Case>("case")); });
  operations.add("ilike(s, pattern, escape?)", "The same, with both in lower case",
                 [](const Call& a) { return like::build(a, Case::insensitive); });
}

}  // namespace spotweld::ir::ops
