#include "ir/ops/strings/bytes.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "ir/ops/basic/arguments.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/scalar/ordering.h"
#include "ir/ops/strings/utf8.h"

namespace spotweld::ir::ops {

Expr as_string(const Expr& bytes) { return as(Type::string(), bytes); }

Expr with_arguments(std::string_view operation, std::string_view kinds, const Exprs& arguments,
                    const NaryFunction& function) {
  Exprs values;
  for (const Expr& given : arguments) {
    const Type& own = given.type().non_null();
    const Expr value = own.is(LogicalKind::category) ? convert(given, own.category_values()) : given;
    if (kinds[std::min(values.size(), kinds.size() - 1)] == 'n')
      expect_integer(operation, "a position or a count", value.type().non_null());
    else if (!value.type().non_null().is_string())
      type_error(operation, "an argument is " + given.type().to_string() + ", but must be str");
    values.push_back(value);
  }
  return propagate_nulls(values, [&](const Exprs& payloads) {
    Names names;
    Exprs atoms;
    for (const Expr& x : payloads)
      atoms.push_back(x.type().is_string() ? names("bytes", as_stored(x)) : names("count", as_count(x)));
    return names.in(function(atoms));
  });
}

Expr bytes_input(std::string_view bytes) {
  return input_of(std::vector<std::uint8_t>(bytes.begin(), bytes.end()));
}

Expr byte_at(const Expr& bytes, const Expr& position) {
  return if_else(is_within(position, length(bytes)), lookup(bytes, position), constant(ScalarKind::u8, 0));
}

Expr word_from(const Expr& bytes, const Expr& first) {
  return first_word(bytes_from(bytes, min(first, length(bytes))));
}

Expr bytes_between(const Expr& bytes, const Expr& first, const Expr& end) {
  return slice(bytes, first, end - first);
}

Expr bytes_from(const Expr& bytes, const Expr& first) { return slice(bytes, first, length(bytes)); }

Expr joined_bytes(const Exprs& parts) {
  Expr whole = appender(ScalarKind::u8);
  for (const Expr& part : parts) whole = merge_all(part, whole);
  return result(whole);
}

Expr find_from(const Expr& bytes, const Expr& part, const Expr& start) {
  return let("at", find_bytes(bytes_from(bytes, start), part),
             [&](const Expr& at) { return if_else(at < 0, at, at + start); });
}

Expr has_prefix(const Expr& bytes, const Expr& prefix) {
  return is_not_distinct(slice(bytes, integer(0), length(prefix)), prefix);
}

Expr has_suffix(const Expr& bytes, const Expr& suffix) {
  return is_not_distinct(slice(bytes, max(length(bytes) - length(suffix), 0), length(suffix)), suffix);
}

Expr count_characters(const Expr& bytes) { return count_if(bytes, starts_character); }

// ASCII goes eight bytes at a time.
Expr skip_characters(const Expr& bytes, const Expr& start, const Expr& count) {
  return iterate(tuple({start, count}), [&](const Expr& state) {
    Names names;
    const Expr word = names("word", word_from(bytes, state[0]));
    const Expr is_plain = names("is_plain", (word & literal(kHighBits)) == 0);
    const Expr passed = names("passed", min(state[1], if_else(is_plain, integer(8), integer(1))));
    const Expr width = character_width(names("lead", cast(ScalarKind::u8, word)));
    const Expr at = names("at", min(state[0] + passed * width, length(bytes)));
    return names.in(tuple({tuple({at, state[1] - passed}), (passed < state[1]) & (at < length(bytes))}));
  })[0];
}

Expr skip_characters_back(const Expr& bytes, const Expr& end, const Expr& count) {
  return iterate(tuple({end, count}), [&](const Expr& state) {
    const Expr left = state[1] - one_if(starts_character(lookup(bytes, state[0] - 1)));
    return if_else((state[0] > 0) & (state[1] > 0), tuple({tuple({state[0] - 1, left}), literal(true)}),
                   tuple({state, literal(false)}));
  })[0];
}

Expr require_quoting(const Expr& condition, const Expr& value, Failure failure, const Expr& bytes) {
  constexpr std::int64_t kQuotedBytes = 40;
  Exprs details = {length(bytes)};
  for (std::int64_t start = 0; start < kQuotedBytes; start += 8)
    details.push_back(word_from(bytes, integer(start)));
  // Under a branch, since a check's details are worked out even if it holds.
  return if_else(condition, value, require(condition, value, std::move(failure), std::move(details)));
}

}  // namespace spotweld::ir::ops
