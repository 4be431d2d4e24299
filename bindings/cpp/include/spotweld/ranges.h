#pragma once

#include <spotweld/sequences.h>

namespace spotweld {

/// The half-open ranges of many documents. Those of document `i` lie between offsets `i` and `i + 1`.
template <class T>
struct Ranges {
  Indices offsets;
  std::conditional_t<std::is_void_v<T>, Value, Vec<T>> begins;
  std::conditional_t<std::is_void_v<T>, Value, Vec<T>> ends;
};

template <class T>
struct Codec<Ranges<T>> {
  static bool accepts(const Type& type) {
    if constexpr (std::is_void_v<T>) {
      const bool is_nested =
          type.is_vector() && type.element().is_vector() && type.element().element().is_structure();
      return is_nested && type.element().element().fields().size() == 2;
    } else {
      return Codec<Vec<Vec<std::tuple<T, T>>>>::accepts(type);
    }
  }

  static AnyLazy encode(const Ranges<T>& ranges) {
    return spotweld::apply("segments", ranges.offsets, spotweld::apply("zip", ranges.begins, ranges.ends));
  }

  static Ranges<T> decode(const Value& value) {
    const Value ranges = value.elements();
    if constexpr (std::is_void_v<T>) {
      return {Indices(value.offsets()), ranges.column(0), ranges.column(1)};
    } else {
      return {Indices(value.offsets()), ranges.column(0).as<Vec<T>>(), ranges.column(1).as<Vec<T>>()};
    }
  }
};

namespace detail {

template <class T>
std::type_identity<T> range_end(const Lazy<Ranges<T>>&);
template <class T>
std::type_identity<T> range_end(const Array<Vec<std::tuple<T, T>>>&);
std::type_identity<void> range_end(const AnyLazy&);

}  // namespace detail

/// Crops each document's ranges to the window `[lo, hi)`: `(b, e)` becomes `(max(b, lo) - lo, min(e, hi) -
/// lo)`, and is kept if that is not empty. `lo` and `hi` are each one integer, or an array with one for each
/// document. `hi < lo` is an error. `documents` is lazy `Ranges`, or an array of arrays of (begin, end).
template <LazyValue Documents, detail::Operand Low, detail::Operand High>
auto crop_ranges(const Documents& documents, const Low& lo, const High& hi) {
  static_assert(detail::kAreIntegers<Low, High>, "the window of crop_ranges must be integers");
  using T = typename decltype(detail::range_end(documents))::type;
  return Lazy<Ranges<T>>(spotweld::apply("crop_ranges", documents, lazy(lo), lazy(hi)));
}

template <LazyValue Offsets, LazyValue Begins, LazyValue Ends, detail::Operand Low, detail::Operand High>
auto crop_ranges(const Offsets& offsets, const Begins& begins, const Ends& ends, const Low& lo,
                 const High& hi) {
  return crop_ranges(segments(offsets, zip(begins, ends)), lo, hi);
}

}  // namespace spotweld
