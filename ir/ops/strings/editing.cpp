// The operations that make a new string from the parts of others.

#include <optional>
#include <string>
#include <string_view>

#include "ir/ops/basic/arguments.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/strings/bytes.h"
#include "ir/ops/strings/letter_case.h"
#include "ir/ops/strings/strings.h"
#include "ir/ops/strings/utf8.h"

namespace spotweld::ir::ops {
namespace {
namespace editing {

Expr bytes_if(const Expr& condition, const Expr& bytes) {
  return slice(bytes, integer(0), length(bytes) * one_if(condition));
}

Expr append_times(const Expr& builder, const Expr& bytes, const Expr& count) {
  return for_each(range(count), builder,
                  [&](const Expr& b, const Expr&, const Expr&) { return merge_all(bytes, b); });
}

Expr repeated(const Expr& text, const Expr& count) {
  return with_arguments("repeat", "sn", {text, count}, [](const Exprs& x) {
    return as_string(
        result(append_times(appender(ScalarKind::u8), x[0], max(x[1], 0) * one_if(length(x[0]) > 0))));
  });
}

// Each byte comes from the mirrored place, but from the other end of that place's character.
Expr reversed(const Expr& text) {
  return with_bytes("reverse", {text}, [](const Exprs& one) {
    const Expr& bytes = one[0];
    return as_string(map(range(length(bytes)), [&](const Expr& i) {
      const Expr mirror = length(bytes) - 1 - i;
      const Expr byte = lookup(bytes, mirror);
      const Expr start = skip_characters_back(bytes, mirror + 1, integer(1));
      const Expr last = start + character_width(lookup(bytes, start)) - 1;
      return if_else(byte < 0x80, byte, byte_at(bytes, start + last - mirror));
    }));
  });
}

// `count` characters of `fill`, over and over.
Expr append_fill(std::string_view operation, const Expr& builder, const Expr& fill, const Expr& count,
                 const std::optional<std::string>& known) {
  if (known && known->size() == 1) {
    const Expr byte = number_input(static_cast<std::uint8_t>(known->front()));
    return for_each(range(count), builder,
                    [&](const Expr& b, const Expr&, const Expr&) { return merge(b, byte); });
  }
  const Expr given = count_characters(fill);
  const Expr size = require((given > 0) | (count == 0), max(given, 1),
                            {ErrorCode::invalid_value, std::string(operation), "the fill is empty"});
  const Expr rest = slice(fill, integer(0), skip_characters(fill, integer(0), count % size));
  return merge_all(rest, append_times(builder, fill, count / size));
}

Expr padded(std::string_view operation, const Call& a) {
  const bool is_centered = operation == "center";
  const std::optional<std::string> known = constant_text(a[2]);
  return with_arguments(operation, "sns", a.values, [&](const Exprs& x) {
    const Expr width = max(x[1], 0);
    const Expr missing = max(width - count_characters(x[0]), 0);
    const Expr end = if_else(missing > 0, length(x[0]), skip_characters(x[0], integer(0), width));
    const Expr kept = !is_centered && a.chooses("long", "cut") ? slice(x[0], integer(0), end) : x[0];
    const Expr before = is_centered ? (missing + a.option("extra")) >> 1 : missing;
    Expr whole = appender(ScalarKind::u8);
    if (operation != "rpad") whole = append_fill(operation, whole, x[2], before, known);
    whole = merge_all(kept, whole);
    if (operation != "lpad")
      whole = append_fill(operation, whole, x[2], is_centered ? missing - before : missing, known);
    return as_string(result(whole));
  });
}

// Folding keeps the number of characters, but not that of bytes, so the text has a position of its own.
Expr replaced(const Call& a) {
  const auto matching = a.option<Case>("case");
  return with_bytes("replace", a.values, [&](const Exprs& x) {
    const Expr& text = x[0];
    const Expr folded = folded_bytes(text, matching);
    const Expr part = folded_bytes(x[1], matching);
    const bool shifts = matching == Case::insensitive;
    const auto next_piece = [&](const Expr& state) {
      const Expr start = state[1];
      const Expr at = if_else(length(part) > 0, find_from(folded, part, start), integer(-1));
      const Expr stop = if_else(at < 0, length(folded), at);
      const Expr first = shifts ? state[2] : start;
      const Expr end =
          shifts ? skip_characters(text, first, count_characters(bytes_between(folded, start, stop))) : stop;
      const Expr next = shifts ? skip_characters(text, end, count_characters(part)) : integer(0);
      const Expr so_far = merge_all(bytes_between(text, first, end), state[0]);
      return tuple({tuple({merge_all(bytes_if(at >= 0, x[2]), so_far), at + length(part), next}), at >= 0});
    };
    return as_string(result(in_one_task(appender(ScalarKind::u8), [&](const Expr& b) {
      return iterate(tuple({b, integer(0), integer(0)}), next_piece)[0];
    })));
  });
}

Expr replaced_slice(const Call& a) {
  return with_arguments("replace_slice", "snns", a.values, [](const Exprs& x) {
    const Expr first = skip_characters(x[0], integer(0), max(x[1], 0));
    const Expr end = skip_characters(x[0], first, max(x[2], 0));
    return as_string(joined_bytes({slice(x[0], integer(0), first), x[3], bytes_from(x[0], end)}));
  });
}

Expr count_occurrences(const Expr& text, const Expr& part) {
  return with_bytes("count_substring", {text, part}, [](const Exprs& x) {
    const Expr found = iterate(tuple({integer(0), integer(0)}), [&](const Expr& state) {
      const Expr at = find_from(x[0], x[1], state[1]);
      return tuple({tuple({state[0] + one_if(at >= 0), at + length(x[1])}), at >= 0});
    })[0];
    return if_else(length(x[1]) > 0, found, count_characters(x[0]) + 1);
  });
}

Expr joined_with(const Call& a) {
  return with_bytes("concat_ws", {a[0]}, [&](const Exprs& separator) {
    const bool has_separator = constant_text(a[0]) != "";
    Exprs pieces;
    Expr follows_one = literal(false);
    for (std::size_t i = 1; i < a.values.size(); ++i) {
      const Expr part = with_bytes("concat_ws", {a[i]}, [](const Exprs& one) { return one[0]; });
      const Expr is_there = is_valid(part);
      if (i > 1 && has_separator) pieces.push_back(bytes_if(follows_one & is_there, separator[0]));
      pieces.push_back(part.type().is_nullable() ? bytes_if(is_there, payload(part)) : part);
      follows_one = follows_one | is_there;
    }
    return as_string(joined_bytes(pieces));
  });
}

}  // namespace editing
}  // namespace

void declare_editing(Operations& operations) {
  operations.add("concat_ws(separator, parts...)", "The parts that are not null, with a separator between",
                 editing::joined_with);
  operations.add("repeat(s, count)", "`s`, so many times", editing::repeated);
  operations.add("reverse(s)", "The characters, last first", editing::reversed);
  operations.add("lpad(s, width, fill, long: cut|keep)",
                 "`s` after as much of `fill`, over and over, as makes `width` characters",
                 [](const Call& a) { return editing::padded("lpad", a); });
  operations.add("rpad(s, width, fill, long: cut|keep)", "The same, with the fill after `s`",
                 [](const Call& a) { return editing::padded("rpad", a); });
  operations.add("center(s, width, fill, extra: right|left)",
                 "The same, with the fill on both sides. A longer string stays whole",
                 [](const Call& a) { return editing::padded("center", a); });
  operations.add("replace(s, part, replacement, case: sensitive|insensitive|ascii)",
                 "`s` with each occurrence of `part` replaced. An empty part changes nothing",
                 editing::replaced);
  operations.add("replace_slice(s, start, count, replacement)", "`s` with what `substring` gives replaced",
                 editing::replaced_slice);
  operations.add("count_substring(s, part)", "How often `part` occurs, with no overlap",
                 editing::count_occurrences);
}

}  // namespace spotweld::ir::ops
