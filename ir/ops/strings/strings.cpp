#include "ir/ops/strings/strings.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>

#include "ir/interpreter/interpreter.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/scalar/ordering.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/strings/utf8.h"

namespace spotweld::ir::ops {
namespace {

Expr as_string(const Expr& bytes) { return as(Type::string(), bytes); }

// Gives `function` an atom for the bytes of each string.
Expr with_bytes(std::string_view operation, const Exprs& texts, const NaryFunction& function) {
  for (const Expr& text : texts) {
    if (!text.type().non_null().is_string())
      type_error(operation, "an argument is " + text.type().to_string() + ", but must be str");
  }
  return propagate_nulls(texts, [&](const Exprs& strings) {
    Names names;
    Exprs bytes;
    for (const Expr& string : strings) bytes.push_back(names("bytes", as_stored(string)));
    return names.in(function(bytes));
  });
}

// The first byte from `start` at which `part` stands, or -1. In UTF-8, a match never splits a character.
Expr search(const Expr& bytes, const Expr& part, const Expr& start) {
  return iterate(tuple({start, integer(0)}), [&](const Expr& state) {
    const Expr at = state[0];
    const Expr matched = state[1];
    const Expr next = if_else(lookup(bytes, at + matched) == lookup(part, matched), tuple({at, matched + 1}),
                              tuple({at + 1, integer(0)}));
    const Expr has_room = at + length(part) <= length(bytes);
    return if_else(has_room & (matched < length(part)), tuple({next, literal(true)}),
                   tuple({tuple({if_else(has_room, at, integer(-1)), matched}), literal(false)}));
  })[0];
}

// The byte that lies `count` characters after `start`, or the end.
Expr skip_characters(const Expr& bytes, const Expr& start, const Expr& count) {
  return iterate(tuple({start, count}), [&](const Expr& state) {
    const Expr at = state[0];
    const Expr stop = tuple({state, literal(false)});
    const Expr left = state[1] - cast(ScalarKind::i64, starts_character(lookup(bytes, at)));
    const Expr step = let("left", left, [&](const Expr& named) {
      return if_else(named >= 0, tuple({tuple({at + 1, named}), literal(true)}), stop);
    });
    return if_else(at < length(bytes), step, stop);
  })[0];
}

Expr clamped_count(const Expr& count) {
  const bool may_be_huge = count.type() == ScalarKind::u64;
  return cast(ScalarKind::i64,
              may_be_huge ? min(count, std::numeric_limits<std::int64_t>::max()) : max(count, 0));
}

// These read `byte` twice.
Expr is_between(const Expr& byte, char low, char high) { return (byte >= low) & (byte <= high); }
Expr is_in_word(const Expr& byte) { return (byte != ' ') & (byte - '\t' > '\r' - '\t'); }

Expr flip_case(std::string_view operation, const Expr& text, char first, char last) {
  return with_bytes(operation, {text}, [&](const Exprs& bytes) {
    return as_string(map(bytes[0], [&](const Expr& byte) {
      return if_else(is_between(byte, first, last), byte ^ ('a' - 'A'), byte);
    }));
  });
}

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
  return with_bytes("charlen", {text},
                    [](const Exprs& bytes) { return count_if(bytes[0], starts_character); });
}

Expr starts_with(const Expr& text, const Expr& prefix) {
  return with_bytes("startswith", {text, prefix}, [](const Exprs& bytes) {
    return is_not_distinct(slice(bytes[0], integer(0), length(bytes[1])), bytes[1]);
  });
}

Expr ends_with(const Expr& text, const Expr& suffix) {
  return with_bytes("endswith", {text, suffix}, [](const Exprs& bytes) {
    const Expr size = length(bytes[1]);
    return is_not_distinct(slice(bytes[0], max(length(bytes[0]) - size, 0), size), bytes[1]);
  });
}

Expr contains_substring(const Expr& text, const Expr& part) {
  return with_bytes("contains", {text, part},
                    [](const Exprs& bytes) { return search(bytes[0], bytes[1], integer(0)) >= 0; });
}

Expr find_substring(const Expr& text, const Expr& part) {
  return with_bytes("find", {text, part}, [](const Exprs& bytes) {
    return let("at", search(bytes[0], bytes[1], integer(0)), [&](const Expr& at) {
      return if_else(at < 0, at, count_if(slice(bytes[0], integer(0), at), starts_character));
    });
  });
}

Expr substring(const Expr& text, const Expr& start, const Expr& count) {
  expect_integer("substring", "the start", start.type().non_null());
  expect_integer("substring", "the count", count.type().non_null());
  return propagate_nulls({text, start, count}, [](const Exprs& arguments) {
    return with_bytes("substring", {arguments[0]}, [&](const Exprs& bytes) {
      return let("first", skip_characters(bytes[0], integer(0), clamped_count(arguments[1])),
                 [&](const Expr& first) {
                   const Expr end = skip_characters(bytes[0], first, clamped_count(arguments[2]));
                   return as_string(slice(bytes[0], first, end - first));
                 });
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
      const Expr at = names("at", search(bytes[0], bytes[1], start));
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

Expr lower_ascii(const Expr& text) { return flip_case("lower", text, 'A', 'Z'); }
Expr upper_ascii(const Expr& text) { return flip_case("upper", text, 'a', 'z'); }

Expr concat(const Exprs& texts) {
  return with_bytes("concat", texts, [](const Exprs& parts) {
    Expr whole = appender(ScalarKind::u8);
    for (const Expr& part : parts) whole = merge_all(part, whole);
    return as_string(result(whole));
  });
}

void declare_strings(Operations& operations) {
  operations.add_tree(
      "str(x)",
      "The string with the bytes of a `vec[i8]` or `vec[u8]`, which must be UTF-8, or a category's text",
      [](const Call& a) {
        const bool is_category = a[0].type().non_null().is(LogicalKind::category);
        return is_category ? convert(a[0], Type::string()) : string_from_bytes(a[0]);
      });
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
  operations.add_tree("lower(s)", "`s` with its ASCII letters in lower case", lower_ascii);
  operations.add_tree("upper(s)", "`s` with its ASCII letters in upper case", upper_ascii);
}

}  // namespace spotweld::ir::ops
