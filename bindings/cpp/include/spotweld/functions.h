#pragma once

// SQL's scalar functions, which docs/sql-functions.md describes. On an array they apply to each element, a
// single value is repeated, and a null argument gives null. Each takes the arguments of the operation that it
// names, in order, and an option as its word: `sw::str::like(names, "a%", "insensitive")`.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <spotweld/operations.h>

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SPOTWELD_FUNCTION_AS(function, operation, ...)                                             \
  template <detail::Operand First, detail::Operand... Others>                                      \
  auto function(const First& first, const Others&... others) {                                     \
    return __VA_ARGS__(                                                                            \
        detail::apply_elementwise(operation, {spotweld::lazy(first), spotweld::lazy(others)...})); \
  }
#define SPOTWELD_FUNCTION(function, Result) \
  SPOTWELD_FUNCTION_AS(function, #function, detail::Propagate<Result, First, Others...>)
// For a result whose type depends on more than the C++ types tell.
#define SPOTWELD_UNTYPED_FUNCTION(function) SPOTWELD_FUNCTION_AS(function, #function, AnyLazy)
// NOLINTEND(bugprone-macro-parentheses)

namespace spotweld {

SPOTWELD_FUNCTION_AS(one_of, "oneof", detail::Propagate<bool, First, Others...>)
SPOTWELD_FUNCTION(between, bool)
SPOTWELD_UNTYPED_FUNCTION(least)
SPOTWELD_UNTYPED_FUNCTION(greatest)
SPOTWELD_FUNCTION_AS(round_to, "round", detail::Propagate<detail::PayloadOf<First>, First, Others...>)
SPOTWELD_FUNCTION_AS(to_text, "checkedcast[str]", detail::Propagate<std::string, First, Others...>)

namespace str {

SPOTWELD_FUNCTION(like, bool)
SPOTWELD_FUNCTION(ilike, bool)
SPOTWELD_FUNCTION(substr, std::string)
SPOTWELD_FUNCTION(left, std::string)
SPOTWELD_FUNCTION(right, std::string)
SPOTWELD_FUNCTION(trim, std::string)
SPOTWELD_FUNCTION(ltrim, std::string)
SPOTWELD_FUNCTION(rtrim, std::string)
SPOTWELD_FUNCTION(lpad, std::string)
SPOTWELD_FUNCTION(rpad, std::string)
SPOTWELD_FUNCTION(center, std::string)
SPOTWELD_FUNCTION(repeat, std::string)
SPOTWELD_FUNCTION(reverse, std::string)
SPOTWELD_FUNCTION(replace, std::string)
SPOTWELD_FUNCTION(replace_slice, std::string)
SPOTWELD_FUNCTION(count_substring, std::int64_t)
SPOTWELD_FUNCTION_AS(
    concat_ws, "concat_ws",
    detail::Broadcast<detail::Nullable<std::string, detail::kMayBeNull<First>>, First, Others...>)
SPOTWELD_FUNCTION(lower, std::string)
SPOTWELD_FUNCTION(upper, std::string)
SPOTWELD_FUNCTION(swapcase, std::string)
SPOTWELD_FUNCTION(capitalize, std::string)
SPOTWELD_FUNCTION(initcap, std::string)
SPOTWELD_FUNCTION(regexp_matches, bool)
SPOTWELD_FUNCTION(regexp_full_match, bool)
SPOTWELD_FUNCTION(regexp_extract, std::optional<std::string>)
SPOTWELD_FUNCTION(regexp_extract_all, Vec<std::string>)
SPOTWELD_FUNCTION(regexp_count, std::int64_t)
SPOTWELD_FUNCTION(regexp_find, std::int64_t)
SPOTWELD_FUNCTION(regexp_replace, std::string)
SPOTWELD_FUNCTION(regexp_split, Vec<std::string>)

}  // namespace str

namespace dt {

SPOTWELD_FUNCTION(year, std::int64_t)
SPOTWELD_FUNCTION(month, std::int64_t)
SPOTWELD_FUNCTION(day, std::int64_t)
SPOTWELD_UNTYPED_FUNCTION(date_part)
SPOTWELD_FUNCTION(date_trunc, detail::PayloadOf<First>)
SPOTWELD_FUNCTION(round_time, detail::PayloadOf<First>)
SPOTWELD_FUNCTION(add_months, detail::PayloadOf<First>)
SPOTWELD_UNTYPED_FUNCTION(assume_timezone)
SPOTWELD_UNTYPED_FUNCTION(convert_timezone)
SPOTWELD_UNTYPED_FUNCTION(local_timestamp)
SPOTWELD_FUNCTION(strftime, std::string)

/// Gives a `type`: a date, a time of day or a timestamp.
template <detail::Operand Text, detail::Operand... Options>
AnyLazy strptime(const Type& type, const Text& text, std::string_view format, const Options&... options) {
  return detail::apply_elementwise(
      "strptime[" + type.to_string() + "]",
      {spotweld::lazy(text), spotweld::lazy(format), spotweld::lazy(options)...});
}

}  // namespace dt
}  // namespace spotweld

#undef SPOTWELD_UNTYPED_FUNCTION
#undef SPOTWELD_FUNCTION
#undef SPOTWELD_FUNCTION_AS
