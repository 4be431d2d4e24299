#pragma once

// The types that operations on elements take and give. Nothing here is for programs to name.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <tuple>
#include <type_traits>

#include <spotweld/lazy.h>
#include <spotweld/promotion.h>

namespace spotweld::detail {

template <ScalarKind kKind>
using TypeOf =
    std::tuple_element_t<static_cast<std::size_t>(kKind),
                         std::tuple<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
                                    std::uint16_t, std::uint32_t, std::uint64_t, float, double>>;

template <class T>
concept Operand = LazyValue<T> || ScalarType<T> || Logical<T> || Text<T> || kIsOptional<T> || Record<T>;
template <class... T>
concept Operands = (Operand<T> && ...) && (LazyValue<T> || ...);

/// The type of an operand, or of its elements.
template <class T>
using ItemOf = Item<Lifted<T>>;
template <class T>
using PayloadOf = NonNull<ItemOf<T>>;

struct Mismatch {};

template <class T>
inline constexpr bool kIsExact = std::same_as<T, Decimal> || (std::integral<T> && !std::same_as<T, bool>);

template <class Left, class Right>
constexpr auto find_unified();

/// The least type that holds both with no cast, or `Mismatch`: a value can become nullable, and a tuple a
/// struct, at any depth.
template <class Left, class Right>
using Unified = typename decltype(find_unified<Left, Right>())::type;

template <class Whole, class... Parts>
using IfMatched =
    std::type_identity<std::conditional_t<(std::is_same_v<Parts, Mismatch> || ...), Mismatch, Whole>>;

template <class Left, class Right, class... First, class... Second>
constexpr auto unify_records(std::tuple<First...>* /*left*/, std::tuple<Second...>* /*right*/) {
  if constexpr (sizeof...(First) == sizeof...(Second)) {
    using Fields = std::tuple<Unified<First, Second>...>;
    using Preferred = std::conditional_t<kIsTuple<Left>, Right, Left>;
    return IfMatched<std::conditional_t<std::is_same_v<Fields, FieldsOf<Preferred>>, Preferred, Fields>,
                     Unified<First, Second>...>();
  } else {
    return std::type_identity<Mismatch>();
  }
}

template <class Left, class Right>
constexpr auto find_unified() {
  if constexpr (std::is_void_v<Left> || std::is_void_v<Right>) {
    return std::type_identity<void>();
  } else if constexpr (std::is_same_v<Left, Right>) {
    return std::type_identity<Left>();
  } else if constexpr (kIsOptional<Left> || kIsOptional<Right>) {
    using Part = Unified<NonNull<Left>, NonNull<Right>>;
    return IfMatched<std::optional<Part>, Part>();
  } else if constexpr ((kIsDuration<Left> && kIsDuration<Right>) || (kIsInstant<Left> && kIsInstant<Right>)) {
    return std::common_type<Left, Right>();
  } else if constexpr ((Logical<Left> || Logical<Right>) && !kIsVec<Left> && !kIsVec<Right>) {
    return std::conditional<kIsExact<Left> && kIsExact<Right>, Decimal, void>();
  } else if constexpr (kIsVec<Left> && kIsVec<Right>) {
    using Part = Unified<Item<Left>, Item<Right>>;
    return IfMatched<Vec<Part>, Part>();
  } else if constexpr (Record<Left> && Record<Right>) {
    return unify_records<Left, Right>(static_cast<FieldsOf<Left>*>(nullptr),
                                      static_cast<FieldsOf<Right>*>(nullptr));
  } else {
    return std::type_identity<Mismatch>();
  }
}

template <class Left, class Right>
inline constexpr bool kMatch = !std::is_same_v<Unified<Left, Right>, Mismatch>;
template <class From, class To>
inline constexpr bool kBecomes = std::is_void_v<From> || std::is_same_v<Unified<From, To>, To>;

template <class Left, class Right>
constexpr auto find_common() {
  using First = PayloadOf<Left>;
  using Second = PayloadOf<Right>;
  if constexpr (ScalarType<First> && ScalarType<Second>) {
    constexpr auto kCommon =
        common_kind({kind_of<First>, ScalarType<Left>}, {kind_of<Second>, ScalarType<Right>});
    static_assert(kCommon.has_value(), "no type holds both uint64_t and a signed integer; use sw::cast");
    return std::type_identity<TypeOf<kCommon.value_or(ScalarKind::i64)>>();
  } else {
    static_assert(kMatch<First, Second>, "the operands must both be numbers, or have one type");
    return std::type_identity<Unified<First, Second>>();
  }
}
/// The type to which two operands' payloads are promoted.
template <class Left, class Right>
using Common = typename decltype(find_common<Left, Right>())::type;

// Where C++ has no rule for logical operands, the result's type is known only at run time.
template <char kSymbol, class Left, class Right>
constexpr auto find_logical_result() {
  constexpr bool kAdds = kSymbol == '+' || kSymbol == '-';
  constexpr bool kAreSpans = kIsDuration<Left> && kIsDuration<Right>;
  if constexpr (kSymbol == '/' && (kAreSpans || (kIsExact<Left> && kIsExact<Right>))) {
    return std::type_identity<double>();
  } else if constexpr (kIsExact<Left> && kIsExact<Right> && (kAdds || kSymbol == '*' || kSymbol == '%')) {
    return std::type_identity<Decimal>();
  } else if constexpr (kIsExact<Left> && std::floating_point<Right>) {
    return std::type_identity<Right>();
  } else if constexpr (std::floating_point<Left> && kIsExact<Right>) {
    return std::type_identity<Left>();
  } else if constexpr (((kAdds || kSymbol == '%') && kAreSpans) ||
                       (kAdds && kIsInstant<Left> && kIsDuration<Right>) ||
                       (kSymbol == '+' && kIsDuration<Left> && kIsInstant<Right>)) {
    return std::type_identity<decltype(std::declval<Left>() + std::declval<Right>())>();
  } else if constexpr (kSymbol == '*' && ScalarType<Left> && kIsDuration<Right>) {
    return std::type_identity<Right>();
  } else if constexpr (kSymbol == '-' && kIsInstant<Left> && kIsInstant<Right>) {
    return std::type_identity<decltype(std::declval<Left>() - std::declval<Right>())>();
  } else {
    return std::conditional<(kSymbol == '*' || kSymbol == '/') && kIsDuration<Left> && ScalarType<Right>,
                            Left, void>();
  }
}

/// What an operator gives, which is `Plain` unless it does arithmetic on a logical operand.
template <class Plain, bool kIsArithmetic, char kSymbol, class Left, class Right>
using Outcome = std::conditional_t<
    kIsArithmetic && (Logical<PayloadOf<Left>> || Logical<PayloadOf<Right>>),
    typename decltype(find_logical_result<kSymbol, PayloadOf<Left>, PayloadOf<Right>>())::type, Plain>;

/// A lazy `T`, or an array of them if any operand is an array.
template <class T, class... Inputs>
using Broadcast =
    LazyOf<std::conditional_t<(std::is_void_v<Lifted<Inputs>> || ...), void,
                              std::conditional_t<(kIsVec<Lifted<Inputs>> || ...), VecOf<T>, T>>>;

template <class... Inputs>
inline constexpr bool kMayBeNull = std::disjunction_v<std::bool_constant<kIsOptional<ItemOf<Inputs>>>...>;

/// The same, and nullable if any operand is.
template <class T, class... Inputs>
using Propagate = Broadcast<Nullable<T, kMayBeNull<Inputs...>>, Inputs...>;

template <class T>
inline constexpr bool kIsAnything = true;
template <class T>
inline constexpr bool kIsNumber =
    std::is_void_v<T> || Logical<T> || (ScalarType<T> && !std::is_same_v<T, bool>);
template <class T>
inline constexpr bool kIsBits = std::is_void_v<T> || std::is_integral_v<T>;
template <class T>
inline constexpr bool kIsBool = std::is_void_v<T> || std::is_same_v<NonNull<T>, bool>;

/// `times` in the unit of `type`, with the zone that they have. Counts of days may stand for a duration.
SPOTWELD_API AnyLazy in_unit_of(const Type& type, const AnyLazy& times);

/// The `result` of an operation as an `L`. Where that holds `std::chrono` times, their unit follows C++'s
/// rule.
template <class L>
L typed(const AnyLazy& result) {
  using T = NonNull<Item<Held<L>>>;
  if constexpr (kIsDuration<T> || kIsInstant<T>) {
    return L(in_unit_of(Codec<T>::type(), result));
  } else {
    return L(result);
  }
}

struct Argument {
  AnyLazy value;
  bool is_plain;
};

template <class T>
Argument argument(const T& operand) {
  return {spotweld::lazy(operand), ScalarType<T> || Logical<T>};
}

}  // namespace spotweld::detail
