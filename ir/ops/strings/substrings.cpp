// The operations that give a view of a part of a string.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "ir/ops/basic/arguments.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/strings/bytes.h"
#include "ir/ops/strings/strings.h"
#include "ir/ops/strings/utf8.h"

namespace spotweld::ir::ops {
namespace {
namespace substrings {

// Leaves out the code that a constant's sign rules out.
Expr by_sign(const Expr& given, const Expr& count, const Expr& if_negative, const Expr& otherwise) {
  const std::optional<std::int64_t> known = constant_count(given);
  if (!known) return if_else(count < 0, if_negative, otherwise);
  return *known < 0 ? if_negative : otherwise;
}

// The characters are a window that may reach past either end.
Expr sql_substring(const Call& a) {
  const bool has_count = a.values.size() > 2;
  return with_arguments("substr", "sn", a.values, [&](const Exprs& x) {
    const Expr& bytes = x[0];
    const Expr start = !has_count || a.chooses("negative", "from_end")
                           ? by_sign(a[1], x[1], count_characters(bytes) + x[1], x[1] - 1)
                           : x[1] - 1;
    const Expr skipped = max(has_count ? start + min(x[2], 0) : start, 0);
    const Expr first = skip_characters(bytes, integer(0), skipped);
    if (!has_count) return as_string(bytes_from(bytes, first));
    const Expr count = max(start + max(x[2], 0) - skipped, 0);
    return as_string(bytes_between(bytes, first, skip_characters(bytes, first, count)));
  });
}

Expr one_end(const Call& a, bool is_left) {
  return with_arguments(is_left ? "left" : "right", "sn", a.values, [&](const Exprs& x) {
    const Expr& bytes = x[0];
    const Expr count = unary(UnaryOp::abs, x[1]);
    const Expr from_start = skip_characters(bytes, integer(0), count);
    const Expr from_end = skip_characters_back(bytes, length(bytes), count);
    return as_string(is_left ? slice(bytes, integer(0), by_sign(a[1], x[1], from_end, from_start))
                             : bytes_from(bytes, by_sign(a[1], x[1], from_start, from_end)));
  });
}

Expr is_among_ascii(const Expr& byte, std::string_view characters) {
  if (characters.size() == 1) return byte == number_input(static_cast<std::uint8_t>(characters[0]));
  std::array<std::uint64_t, 2> bits{};
  for (const unsigned char one : characters) {
    if (one < 0x80) bits.at(one / 64) |= std::uint64_t{1} << one % 64;
  }
  const Expr word = if_else(byte < 64, number_input(bits[0]), number_input(bits[1]));
  return (byte < 0x80) & (((word >> cast(ScalarKind::u64, byte)) & 1) != 0);
}

class Trimmer {
 public:
  Trimmer(Expr bytes, Expr characters, std::optional<std::string> known)
      : bytes_(std::move(bytes)), characters_(std::move(characters)), known_(std::move(known)) {}

  [[nodiscard]] Expr first() const {
    return iterate(integer(0), [&](const Expr& at) {
      const Expr byte = lookup(bytes_, at);
      const Expr width = if_else(at < length(bytes_), trimmed(byte, at, character_width(byte)), integer(0));
      return tuple({at + width, width > 0});
    });
  }

  [[nodiscard]] Expr end(const Expr& first) const {
    const auto step = [&](const Expr& state) {
      const Expr at = state[0];
      const Expr start = skip_characters_back(bytes_, at, integer(1));
      const Expr width =
          if_else(at > state[1], trimmed(lookup(bytes_, at - 1), start, at - start), integer(0));
      return tuple({tuple({at - width, state[1]}), width > 0});
    };
    return iterate(tuple({length(bytes_), first}), step)[0];
  }

 private:
  // `width` if the character at `start`, of which `byte` is a part, is to go, and otherwise 0.
  [[nodiscard]] Expr trimmed(const Expr& byte, const Expr& start, const Expr& width) const {
    const Expr searched = width * one_if(find_bytes(characters_, slice(bytes_, start, width)) >= 0);
    if (!known_) return searched;
    const Expr quick = one_if(is_among_ascii(byte, *known_));
    const bool is_all_ascii = std::ranges::all_of(*known_, [](unsigned char one) { return one < 0x80; });
    return is_all_ascii ? quick : if_else(byte < 0x80, quick, searched);
  }

  Expr bytes_;
  Expr characters_;
  std::optional<std::string> known_;
};

void add_trim(Operations& operations, std::string_view name, std::string_view where, bool left, bool right) {
  const auto build = [=](const Call& a) {
    const Expr characters = a.optional(1).value_or(string_constant(" "));
    return with_bytes(name, {a[0], characters}, [&](const Exprs& bytes) {
      const Trimmer trimmer(bytes[0], bytes[1], constant_text(characters));
      const Expr first = left ? trimmer.first() : integer(0);
      return as_string(bytes_between(bytes[0], first, right ? trimmer.end(first) : length(bytes[0])));
    });
  };
  operations.add(fmt::format("{}(s, characters?)", name),
                 fmt::format("`s` without those characters, by default spaces, at {}", where), build);
}

}  // namespace substrings
}  // namespace

void declare_substrings(Operations& operations) {
  operations.add("substr(s, start)", "SQL's `substring`, which counts from 1, or back from -1",
                 substrings::sql_substring);
  operations.add("substr(s, start, count, negative: from_end|before)",
                 "The same, of `count` characters. With `before`, a negative start lies before the string",
                 substrings::sql_substring);
  operations.add("left(s, count)", "The first `count` characters, or all but the last `-count`",
                 [](const Call& a) { return substrings::one_end(a, true); });
  operations.add("right(s, count)", "The last `count` characters, or all but the first `-count`",
                 [](const Call& a) { return substrings::one_end(a, false); });
  substrings::add_trim(operations, "trim", "both ends", true, true);
  substrings::add_trim(operations, "ltrim", "its start", true, false);
  substrings::add_trim(operations, "rtrim", "its end", false, true);
}

}  // namespace spotweld::ir::ops
