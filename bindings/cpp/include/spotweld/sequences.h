#pragma once

// The everyday operations on arrays.
//
// A function that is given to one is traced: it is called at once, on lazy values, and more than once only
// if it gives a key. It may take an element whole or, where that is a struct, one argument for each field. It
// may give a lazy value, a number or a tuple.

#include <functional>

#include <spotweld/arithmetic.h>
#include <spotweld/operations.h>

namespace spotweld {

/// Strings go by code point, and structs and arrays by their first difference. -0 equals 0. NaNs, and then
/// nulls, come last in both orders.
enum class SortOrder : std::uint8_t { ascending, descending };

namespace detail {

SPOTWELD_API AnyLazy iterate(const AnyLazy& initial, const Traced& step);
SPOTWELD_API void expect_fields(const AnyLazy& element, std::size_t count);

inline constexpr std::size_t kMostUntypedFields = 12;

template <class Function, class L, std::size_t... kField>
constexpr bool takes_fields(std::index_sequence<kField...> /*fields*/) {
  return std::invocable<Function&, decltype(spotweld::get<kField>(std::declval<const L&>()))...>;
}

/// How many fields `Function` takes in place of one element, or 0.
template <class Function, class L, std::size_t kCount = 2>
constexpr std::size_t fields_taken() {
  if constexpr (std::is_void_v<Held<L>>) {
    if constexpr (kCount > kMostUntypedFields) {
      return 0;
    } else if constexpr (takes_fields<Function, L>(std::make_index_sequence<kCount>())) {
      return kCount;
    } else {
      return fields_taken<Function, L, kCount + 1>();
    }
  } else if constexpr (Record<Held<L>>) {
    constexpr std::size_t kFields = std::tuple_size_v<FieldsOf<Held<L>>>;
    return kFields > 1 && takes_fields<Function, L>(std::make_index_sequence<kFields>()) ? kFields : 0;
  } else {
    return 0;
  }
}

template <class T, class Function>
auto call(Function& function, const AnyLazy& untyped) {
  const LazyOf<T> element(untyped);  // NOLINT(performance-unnecessary-copy-initialization)
  constexpr std::size_t kFields = fields_taken<Function, LazyOf<T>>();
  if constexpr (kFields == 0) {
    static_assert(std::invocable<Function&, const LazyOf<T>&>,
                  "the function must take one lazy element, or one lazy value for each field");
    return spotweld::lazy(function(element));
  } else {
    expect_fields(element, kFields);
    return [&]<std::size_t... kField>(std::index_sequence<kField...>) {
      return spotweld::lazy(function(spotweld::get<kField>(element)...));
    }(std::make_index_sequence<kFields>());
  }
}

template <class T, class Function>
using ResultOf = Held<decltype(call<T>(std::declval<Function&>(), std::declval<const AnyLazy&>()))>;

template <class T, class Function>
Traced trace(Function& function) {
  return [&](const AnyLazy& element) -> AnyLazy { return call<T>(function, element); };
}

template <class... T>
inline constexpr bool kAreIntegers = (IntegerOrUnknown<ItemOf<T>> && ...);
template <class L, class... Others>
inline constexpr bool kHaveOneType =
    std::is_void_v<Held<L>> ||
    std::conjunction_v<std::disjunction<std::is_void<Held<Others>>, std::is_same<Held<L>, Held<Others>>>...>;

template <class L>
inline constexpr bool kHoldsScalars =
    std::is_void_v<ElementOf<L>> || ScalarType<NonNull<ElementOf<L>>> || Logical<NonNull<ElementOf<L>>>;

/// An array with the elements of `L`.
template <class L>
using ArrayLike = LazyOf<VecOf<ElementOf<L>>>;
/// A lazy `T`, unless `L` is untyped.
template <class T, class L>
using Reduced = LazyOf<std::conditional_t<std::is_void_v<Held<L>>, void, T>>;

}  // namespace detail

template <LazyValue L, class Function>
auto map(const L& array, Function function) {
  using T = detail::ElementOf<L>;
  using Result = std::conditional_t<std::is_void_v<T>, void, detail::VecOf<detail::ResultOf<T, Function>>>;
  return detail::LazyOf<Result>(spotweld::apply("map", array, detail::trace<T>(function)));
}

/// The elements for which `keep` is true, and not false or null, in order.
template <LazyValue L, class Function>
auto filter(const L& array, Function keep) {
  static_assert(detail::kIsBool<detail::ResultOf<detail::ElementOf<L>, Function>>,
                "the function of filter must give bool");
  return detail::ArrayLike<L>(spotweld::apply("filter", array, detail::trace<detail::ElementOf<L>>(keep)));
}

/// A stable sort by a key of any type but a dictionary.
template <LazyValue L, class Function>
auto sort_by(const L& array, Function key, SortOrder order = SortOrder::ascending) {
  return detail::ArrayLike<L>(spotweld::apply(order == SortOrder::ascending ? "sortby" : "sortbydesc", array,
                                              detail::trace<detail::ElementOf<L>>(key)));
}

template <LazyValue L>
auto sort(const L& array, SortOrder order = SortOrder::ascending) {
  return spotweld::sort_by(array, [](auto x) { return x; }, order);
}

/// The first `count` elements of that sort, at less cost, or all if there are fewer.
template <LazyValue L, detail::Operand Count, class Function>
auto top_k_by(const L& array, const Count& count, Function key, SortOrder order = SortOrder::descending) {
  static_assert(detail::kAreIntegers<Count>, "the count of top_k must be an integer");
  return detail::ArrayLike<L>(spotweld::apply(order == SortOrder::ascending ? "bottomk" : "topk", array,
                                              count, detail::trace<detail::ElementOf<L>>(key)));
}

template <LazyValue L, detail::Operand Count>
auto top_k(const L& array, const Count& count, SortOrder order = SortOrder::descending) {
  return top_k_by(array, count, [](auto x) { return x; }, order);
}

/// Applies `step`, which gives the next state and whether to go on, at least once. Gives the last state.
template <class State, class Function>
auto iterate(const State& initial, Function step) {
  using T = detail::Lifted<State>;
  static_assert(detail::kBecomes<detail::ResultOf<T, Function>, detail::TupleOf<T, bool>>,
                "the function of iterate must give a tuple of the next state and a bool");
  return detail::LazyOf<T>(detail::iterate(lazy(initial), detail::trace<T>(step)));
}

/// Two or more arrays of one length as an array of tuples.
template <LazyValue... L>
auto zip(const L&... arrays) {
  static_assert(sizeof...(L) > 1, "zip takes two or more arrays");
  return detail::LazyOf<detail::VecOf<detail::TupleOf<detail::ElementOf<L>...>>>(
      spotweld::apply("zip", arrays...));
}

/// Arrays of one type, end to end.
template <LazyValue L, LazyValue... Others>
auto concat(const L& first, const Others&... others) {
  static_assert(detail::kHaveOneType<L, Others...>, "the arrays of concat must have one type");
  return detail::ArrayLike<L>(spotweld::apply("concat", first, others...));
}

/// The pair (index, element) for each element.
template <LazyValue L>
auto enumerate(const L& array) {
  return detail::LazyOf<detail::VecOf<detail::TupleOf<std::int64_t, detail::ElementOf<L>>>>(
      spotweld::apply("enumerate", array));
}

template <LazyValue L>
auto flatten(const L& arrays) {
  return detail::ArrayLike<detail::LazyOf<detail::ElementOf<L>>>(spotweld::apply("flatten", arrays));
}

/// `values` as an array of arrays, of which the i-th lies between offsets i and i + 1. Nothing is copied.
template <LazyValue Offsets, LazyValue L>
auto segments(const Offsets& offsets, const L& values) {
  static_assert(detail::kAreIntegers<Offsets>, "the offsets of segments must be integers");
  return detail::LazyOf<detail::VecOf<detail::VecOf<detail::ElementOf<L>>>>(
      spotweld::apply("segments", offsets, values));
}

/// The elements at an array of `indices`, or the element at one. An index outside the array is an error.
template <LazyValue L, detail::Operand Index>
auto gather(const L& array, const Index& indices) {
  static_assert(detail::kAreIntegers<Index>, "the indices of gather must be integers");
  return detail::Broadcast<detail::ElementOf<L>, Index>(spotweld::apply("gather", array, lazy(indices)));
}

/// Up to `size` elements from `start`. A start past the end is an error.
template <LazyValue L, detail::Operand Start, detail::Operand Size>
auto slice(const L& array, const Start& start, const Size& size) {
  static_assert(detail::kAreIntegers<Start, Size>, "the start and the size of a slice must be integers");
  return detail::ArrayLike<L>(spotweld::apply("slice", array, lazy(start), lazy(size)));
}

template <LazyValue L>
Lazy<std::int64_t> size(const L& array) {
  return Lazy<std::int64_t>(spotweld::apply("len", detail::ArrayLike<L>(array)));
}

/// 0, 1, ... up to `count`.
template <detail::Operand Count>
Array<std::int64_t> iota(const Count& count) {
  static_assert(detail::kAreIntegers<Count>, "the count of iota must be an integer");
  return Array<std::int64_t>(spotweld::apply("iota", lazy(count)));
}

/// An array of `count` copies of `value`.
template <class T, detail::Operand Count>
auto repeat(const T& value, const Count& count) {
  return spotweld::map(spotweld::iota(count), [&](auto /*index*/) { return lazy(value); });
}

/// All the elements combined, by a `Combiner` or a `CustomCombiner`. No elements give its identity: 0, 1, the
/// far end of the type's range, or null.
template <LazyValue L, class How>
auto reduce(const L& array, const How& combiner) {
  using T = detail::ElementOf<L>;
  return detail::LazyOf<T>(spotweld::apply("reduce", array, detail::trace_combiner<T>(combiner)));
}

template <LazyValue L>
auto sum(const L& array) {
  static_assert(!std::is_same_v<detail::NonNull<detail::ElementOf<L>>, bool>,
                "to count true values use sw::count");
  return spotweld::reduce(array, Combiner::add);
}

template <LazyValue L>
auto product(const L& array) {
  return spotweld::reduce(array, Combiner::multiply);
}

template <LazyValue L>
auto min(const L& array) {
  return spotweld::reduce(array, Combiner::min);
}

template <LazyValue L>
auto max(const L& array) {
  return spotweld::reduce(array, Combiner::max);
}

template <LazyValue L>
auto all(const L& array) {
  return spotweld::min(cast<bool>(array));
}

template <LazyValue L>
auto any(const L& array) {
  return spotweld::max(cast<bool>(array));
}

/// How many elements are true, or neither zero nor null.
template <LazyValue L>
auto count(const L& array) {
  static_assert(detail::kHoldsScalars<L>, "count takes an array of numbers");
  return detail::Reduced<std::int64_t, L>(
      spotweld::apply("countif", cast(ScalarKind::boolean, array), std::identity()));
}

/// In `double`, and without the nulls. With nothing else it is NaN, or null if the elements are nullable.
/// That of times is a nullable time, whose type is known at run time.
template <LazyValue L>
auto mean(const L& array) {
  static_assert(detail::kHoldsScalars<L>, "mean takes an array of numbers");
  using T = detail::PayloadOf<L>;
  using Mean = std::conditional_t<detail::Logical<T> && !std::same_as<T, Decimal>, void, double>;
  return detail::Reduced<detail::Nullable<Mean, detail::kMayBeNull<L>>, L>(spotweld::apply("mean", array));
}

/// The position of the first least number, or -1 if there is none. As in NumPy, the first NaN is both least
/// and greatest.
template <LazyValue L>
auto argmin(const L& array) {
  static_assert(detail::kHoldsScalars<L>, "argmin takes an array of numbers");
  return detail::Reduced<std::int64_t, L>(spotweld::apply("argmin", array));
}

template <LazyValue L>
auto argmax(const L& array) {
  static_assert(detail::kHoldsScalars<L>, "argmax takes an array of numbers");
  return detail::Reduced<std::int64_t, L>(spotweld::apply("argmax", array));
}

/// For each element, all those up to it and itself combined.
template <LazyValue L, class How = Combiner>
auto scan(const L& array, const How& combiner = Combiner::add) {
  return detail::ArrayLike<L>(
      spotweld::apply("scan", array, detail::trace_combiner<detail::ElementOf<L>>(combiner)));
}

/// The pair (key, its values combined) for each distinct key, as first seen. dictionaries.h says what a key
/// is.
template <LazyValue Keys, LazyValue Values, class How = Combiner>
auto reduce_by_key(const Keys& keys, const Values& values, const How& combiner = Combiner::add) {
  return decltype(zip(keys, values))(
      spotweld::apply("reducebykey", spotweld::apply("zip", keys, values),
                      detail::trace_combiner<detail::ElementOf<Values>>(combiner)));
}

/// `initial` with each value combined into the element at its index.
template <LazyValue L, LazyValue Indices, LazyValue Values, class How = Combiner>
auto reduce_by_index(const L& initial, const Indices& indices, const Values& values,
                     const How& combiner = Combiner::add) {
  static_assert(detail::kAreIntegers<Indices>, "the indices must be integers");
  static_assert(detail::kHaveOneType<L, Values>, "the values must have the type of the initial array");
  return detail::ArrayLike<L>(spotweld::apply("reduce_by_index", initial, indices, values,
                                              detail::trace_combiner<detail::ElementOf<L>>(combiner)));
}

/// An array for each of `groups` indices, of the values that have that index, in order.
template <LazyValue Indices, LazyValue L, detail::Operand Count>
auto partition(const Indices& indices, const L& values, const Count& groups) {
  static_assert(detail::kAreIntegers<Indices, Count>, "the indices and their count must be integers");
  return decltype(segments(indices, values))(spotweld::apply("partition", indices, values, lazy(groups)));
}

}  // namespace spotweld
