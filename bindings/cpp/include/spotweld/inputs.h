#pragma once

// Arrays from memory. Numbers are read in place when a graph is evaluated, and never written. C++ strings,
// optionals, decimals and calendar dates are not laid out as columns, so those are copied when the array is
// made.

#include <memory>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include <spotweld/formats.h>
#include <spotweld/lazy.h>

namespace spotweld {
namespace detail {

/// Each scalar field of `T` becomes a column with the stride of the whole.
template <class T>
Value view_memory(const void* first, std::int64_t length, std::int64_t stride,
                  const std::shared_ptr<const void>& owner) {
  [[maybe_unused]] const auto at = [=](std::int64_t index) -> const T& {
    return *reinterpret_cast<const T*>(static_cast<const std::byte*>(first) + index * stride);
  };
  // A negative length or a null pointer is refused before any element is read.
  if constexpr (!ScalarType<T>) static_cast<void>(Value::view(ScalarKind::u8, first, length, 0));
  if constexpr (ScalarType<T>) {
    return Value::view(kind_of<T>, first, length, stride, owner);
  } else if constexpr ((kIsDuration<T> || kIsInstant<T>) && sizeof(T) == sizeof(std::int64_t)) {
    return Value::from_storage(Codec<T>::type(), Value::view(ScalarKind::i64, first, length, stride, owner));
  } else if constexpr (std::same_as<T, Decimal>) {
    std::vector<Decimal> numbers;
    for (std::int64_t i = 0; i < length; ++i) numbers.push_back(at(i));
    return decimals(numbers);
  } else if constexpr (Logical<T>) {
    std::vector<Value> values;
    for (std::int64_t i = 0; i < length; ++i) values.push_back(Codec<T>::encode(at(i)));
    return Value::vector(Codec<T>::type(), values);
  } else if constexpr (Text<T>) {
    std::vector<std::string_view> texts;
    for (std::int64_t i = 0; i < length; ++i) texts.emplace_back(at(i));
    return Value::strings(texts);
  } else if constexpr (kIsOptional<T>) {
    struct Slot {
      typename T::value_type payload;
    };
    const auto payloads = std::make_shared<std::vector<Slot>>();
    const auto validity = std::make_shared<std::vector<std::uint8_t>>();
    for (std::int64_t i = 0; i < length; ++i) {
      payloads->push_back(at(i) ? Slot{*at(i)} : Slot{});
      validity->push_back(at(i).has_value());
    }
    return Value::with_validity(
        view_memory<typename T::value_type>(payloads->data(), length, sizeof(Slot), payloads),
        Value::view(ScalarKind::boolean, validity->data(), length, 1, validity));
  } else {
    static_assert(Record<T>,
                  "an array's elements are numbers, strings, optionals, tuples or Boost.Hana structs; for "
                  "nested arrays use sw::segments");
    const T sample{};
    const auto column = [&]<class Field>(const Field& field) {
      const auto offset =
          reinterpret_cast<const std::byte*>(&field) - reinterpret_cast<const std::byte*>(&sample);
      return view_memory<Field>(static_cast<const std::byte*>(first) + (length > 0 ? offset : 0), length,
                                stride, owner);
    };
    return with_fields(
        sample, [&](const auto&... fields) { return Value::zip({column(fields)...}, field_names<T>()); });
  }
}

template <class Range>
Value view_range(const Range& range, const std::shared_ptr<const void>& owner = nullptr) {
  static_assert(std::ranges::contiguous_range<const Range>, "only a contiguous range can be read in place");
  using T = std::ranges::range_value_t<Range>;
  return view_memory<T>(std::ranges::data(range), std::ranges::ssize(range), sizeof(T), owner);
}

template <class Range>
using ElementIn = std::conditional_t<Text<std::ranges::range_value_t<Range>>, std::string,
                                     std::ranges::range_value_t<Range>>;
template <class Range>
using ArrayOver = Array<ElementIn<Range>>;

}  // namespace detail

/// Borrows a contiguous range, which must outlive every evaluation that reads it.
template <std::ranges::range Range>
auto view(Range&& range) {
  static_assert(std::ranges::borrowed_range<Range>, "sw::view would outlive this temporary; use sw::own");
  return detail::ArrayOver<Range>(AnyLazy(detail::view_range(range)));
}

/// Borrows `length` elements that lie `stride` elements apart. The stride may be zero or negative.
template <class T>
Array<T> view(const T* first, std::int64_t length, std::int64_t stride = 1) {
  return Array<T>(
      AnyLazy(detail::view_memory<T>(first, length, stride * static_cast<std::int64_t>(sizeof(T)), nullptr)));
}

/// Borrows each of a range of contiguous ranges, as one array.
template <std::ranges::range Chunks>
auto view_chunks(Chunks&& chunks) {
  using Chunk = std::ranges::range_value_t<Chunks>;
  constexpr bool kStays =
      std::ranges::borrowed_range<Chunks> && std::is_reference_v<std::ranges::range_reference_t<Chunks>>;
  static_assert(kStays || std::ranges::borrowed_range<Chunk>,
                "sw::view_chunks would outlive these temporary chunks");
  std::vector<Value> parts;
  for (const auto& chunk : chunks) parts.push_back(detail::view_range(chunk));
  return detail::ArrayOver<Chunk>(AnyLazy(Value::chain(Codec<detail::ElementIn<Chunk>>::type(), parts)));
}

/// Reads `range` in place, and keeps `owner` alive for as long as a graph needs it.
template <std::ranges::range Range>
auto share(const Range& range, const std::shared_ptr<const void>& owner) {
  return detail::ArrayOver<Range>(AnyLazy(detail::view_range(range, owner)));
}

template <std::ranges::range Range>
auto share(const std::shared_ptr<Range>& range) {
  return share(*range, range);
}

/// The elements of an array from a file. Each dimension after the first is one more level of vectors, and an
/// array with none is a scalar.
SPOTWELD_API AnyLazy share(const DenseArray& array);

/// Takes over a container, or a copy of one that is not moved in.
template <std::ranges::range Container>
auto own(Container container) {
  static_assert(!std::ranges::borrowed_range<Container>,
                "this range owns nothing; use sw::view or sw::share");
  return share(std::make_shared<const Container>(std::move(container)));
}

}  // namespace spotweld
