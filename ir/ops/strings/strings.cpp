#include "ir/ops/strings/strings.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "ir/interpreter/interpreter.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/strings/bytes.h"
#include "ir/ops/strings/utf8.h"

namespace spotweld::ir::ops {
namespace {

// It reads `byte` twice.
Expr is_in_word(const Expr& byte) { return (byte != ' ') & (byte - '\t' > '\r' - '\t'); }

}  // namespace

Expr string_constant(std::string_view text) {
  if (text.empty()) return zero_of(Type::string());
  Exprs literals;
  for (const char byte : text) literals.push_back(literal(static_cast<std::uint8_t>(byte)));
  const Expr bytes = make(MakeVector{std::move(literals)});
  if (std::ranges::any_of(text, [](char byte) { return static_cast<std::uint8_t>(byte) >= 0x80; }))
    interpret(Lambda{{}, string_from_bytes(bytes)}, {});
  return as_string(bytes);
}

Expr string_from_bytes(const Expr& bytes) {
  expect_bytes("str", bytes.type().non_null());
  return propagate_nulls(
      {bytes}, [](const Exprs& one) { return validate_utf8("str", unsigned_bytes(one[0]), integer(0)); });
}

Expr string_bytes(const Expr& text) {
  return with_bytes("bytes", {text}, [](const Exprs& bytes) { return bytes[0]; });
}

Expr byte_length(const Expr& text) {
  return with_bytes("len", {text}, [](const Exprs& bytes) { return length(bytes[0]); });
}

Expr character_length(const Expr& text) {
  return with_bytes("charlen", {text}, [](const Exprs& bytes) { return count_characters(bytes[0]); });
}

Expr starts_with(const Expr& text, const Expr& prefix) {
  return with_bytes("startswith", {text, prefix},
                    [](const Exprs& bytes) { return has_prefix(bytes[0], bytes[1]); });
}

Expr ends_with(const Expr& text, const Expr& suffix) {
  return with_bytes("endswith", {text, suffix},
                    [](const Exprs& bytes) { return has_suffix(bytes[0], bytes[1]); });
}

Expr contains_substring(const Expr& text, const Expr& part) {
  return with_bytes("contains", {text, part},
                    [](const Exprs& bytes) { return find_bytes(bytes[0], bytes[1]) >= 0; });
}

Expr find_substring(const Expr& text, const Expr& part) {
  return with_bytes("find", {text, part}, [](const Exprs& bytes) {
    return let("at", find_bytes(bytes[0], bytes[1]), [&](const Expr& at) {
      return if_else(at < 0, at, count_characters(slice(bytes[0], integer(0), at)));
    });
  });
}

Expr substring(const Expr& text, const Expr& start, const Expr& count) {
  expect_integer("substring", "the start", start.type().non_null());
  expect_integer("substring", "the count", count.type().non_null());
  return with_arguments("substring", "sn", {text, start, count}, [](const Exprs& x) {
    return let("first", skip_characters(x[0], integer(0), max(x[1], 0)), [&](const Expr& first) {
      return as_string(bytes_between(x[0], first, skip_characters(x[0], first, max(x[2], 0))));
    });
  });
}

Expr split(const Expr& text, const Expr& separator) {
  return with_bytes("split", {text, separator}, [](const Exprs& bytes) {
    const Failure empty{ErrorCode::invalid_value, "split", "the separator is empty"};
    Names outer;
    const Expr width = outer("width", check(length(bytes[1]) > 0, length(bytes[1]), empty));
    const auto next_piece = [&](const Expr& state) {
      Names names;
      const Expr start = names("start", state[1]);
      const Expr at = names("at", find_from(bytes[0], bytes[1], start));
      const Expr piece = slice(bytes[0], start, if_else(at < 0, length(bytes[0]), at) - start);
      return names.in(tuple({tuple({merge(state[0], as_string(piece)), at + width}), at >= 0}));
    };
    return outer.in(result(in_one_task(appender(Type::string()), [&](const Expr& pieces) {
      return iterate(tuple({pieces, integer(0)}), next_piece)[0];
    })));
  });
}

// Each word is found from its first byte alone, so the loop is parallel, and fuses with what reads it.
Expr words(const Expr& text) {
  return with_bytes("words", {text}, [](const Exprs& one) {
    const Expr& bytes = one[0];
    const auto is_word_at = [&](const Expr& at) {
      return logical_and(is_within(at, length(bytes)), let("byte", lookup(bytes, at), is_in_word));
    };
    return result(
        for_each(bytes, appender(Type::string()), [&](const Expr& b, const Expr& i, const Expr& byte) {
          const Expr end =
              iterate(i, [&](const Expr& last) { return tuple({last + 1, is_word_at(last + 1)}); });
          return if_else(logical_and(is_in_word(byte), unary(UnaryOp::invert, is_word_at(i - 1))),
                         merge(b, as_string(slice(bytes, i, end - i))), b);
        }));
  });
}

Expr concat(const Exprs& texts) {
  return with_bytes("concat", texts, [](const Exprs& parts) { return as_string(joined_bytes(parts)); });
}

void declare_strings(Operations& operations) {
  operations.add_tree("bytes(s)", "A `vec[u8]`", string_bytes);
  operations.add_tree("bytelen(s)", "The number of bytes", byte_length);
  operations.add_tree("charlen(s)", "The number of characters", character_length);
  operations.add_tree("startswith(s, prefix)", "Whether `s` starts with `prefix`", starts_with);
  operations.add_tree("endswith(s, suffix)", "Whether `s` ends with `suffix`", ends_with);
  operations.add_tree("contains(s, part)", "Whether `part` is in `s`", contains_substring);
  operations.add_tree("substring(s, start, count)", "Up to `count` characters. A negative number counts as 0",
                      substring);
  operations.add_tree("split(s, separator)",
                      "The pieces between separators, empty ones too. An empty separator is an error", split);
  operations.add_tree("words(s)", "The runs between ASCII white space", words);
}

}  // namespace spotweld::ir::ops
