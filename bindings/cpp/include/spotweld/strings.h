#pragma once

// Functions of UTF-8 strings. On an array they apply to each element, a single value is repeated, and a null
// argument gives null. Positions start at 0, and count characters, which are code points.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <spotweld/operations.h>

namespace spotweld {
namespace detail {

SPOTWELD_API AnyLazy string_from_bytes(const AnyLazy& bytes);

template <class T>
inline constexpr bool kIsString = std::is_void_v<PayloadOf<T>> || std::is_same_v<PayloadOf<T>, std::string>;

template <class Result, class... Texts>
auto on_strings(std::string_view name, const Texts&... texts) {
  static_assert((kIsString<Texts> && ...), "this function takes strings");
  return Propagate<Result, Texts...>(apply_elementwise(name, {spotweld::lazy(texts)...}));
}

}  // namespace detail

namespace str {

/// In characters.
template <LazyValue L>
auto length(const L& text) {
  return detail::on_strings<std::int64_t>("charlen", text);
}

template <LazyValue L>
auto byte_length(const L& text) {
  return detail::on_strings<std::int64_t>("bytelen", text);
}

template <detail::Operand T, detail::Operand Prefix>
auto starts_with(const T& text, const Prefix& prefix) {
  return detail::on_strings<bool>("startswith", text, prefix);
}

template <detail::Operand T, detail::Operand Suffix>
auto ends_with(const T& text, const Suffix& suffix) {
  return detail::on_strings<bool>("endswith", text, suffix);
}

template <detail::Operand T, detail::Operand Part>
auto contains(const T& text, const Part& part) {
  return detail::on_strings<bool>("contains", text, part);
}

/// The first position of `part`, or -1.
template <detail::Operand T, detail::Operand Part>
auto find(const T& text, const Part& part) {
  return detail::on_strings<std::int64_t>("find", text, part);
}

/// Up to `count` characters from `start`. A negative one of those counts as 0.
template <detail::Operand T, detail::Operand Start, detail::Operand Count>
auto substring(const T& text, const Start& start, const Count& count) {
  using namespace detail;
  static_assert(kIsString<T> && IntegerOrUnknown<PayloadOf<Start>> && IntegerOrUnknown<PayloadOf<Count>>,
                "substring takes a string and two integers");
  return Propagate<std::string, T, Start, Count>(
      apply_elementwise("substring", {lazy(text), lazy(start), lazy(count)}));
}

/// The pieces between separators, empty ones too. An empty separator is an error.
template <detail::Operand T, detail::Operand Separator>
auto split(const T& text, const Separator& separator) {
  return detail::on_strings<Vec<std::string>>("split", text, separator);
}

/// The runs between ASCII white space.
template <LazyValue L>
auto words(const L& text) {
  return detail::on_strings<Vec<std::string>>("words", text);
}

template <LazyValue L>
auto lower_ascii(const L& text) {
  return detail::on_strings<std::string>("lower_ascii", text);
}

template <LazyValue L>
auto upper_ascii(const L& text) {
  return detail::on_strings<std::string>("upper_ascii", text);
}

template <detail::Operand First, detail::Operand... Others>
auto concat(const First& first, const Others&... others) {
  return detail::on_strings<std::string>("concat", first, others...);
}

template <LazyValue L>
auto bytes(const L& text) {
  return detail::on_strings<Vec<std::uint8_t>>("bytes", text);
}

/// The string in an array of 8-bit integers, or in each of an array of such arrays, as `segments` gives.
/// Invalid UTF-8 is an error.
template <LazyValue L>
auto from_bytes(const L& bytes) {
  using namespace detail;
  if constexpr (ScalarType<ItemOf<L>>) {
    static_assert(kIsVec<Held<L>> && sizeof(ItemOf<L>) == 1, "from_bytes takes an array of bytes");
    return Lazy<std::string>(string_from_bytes(bytes));
  } else {
    return Propagate<std::string, L>(string_from_bytes(bytes));
  }
}

}  // namespace str
}  // namespace spotweld
