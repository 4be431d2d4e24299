#pragma once

// Operators and maths on lazy numbers. On an array they apply to each element, and a number is repeated.
//
// Two lazy operands are promoted as in NumPy. A plain C++ number takes the lazy operand's type, and must fit
// it unless they are compared; only a float beside an integer makes both `double`. Integers wrap, and `/` and
// `%` truncate.

#include <optional>
#include <string_view>

#include <spotweld/lazy.h>

namespace spotweld {
namespace detail {

struct OperandKind {
  ScalarKind kind;
  bool is_plain;  ///< Whether it is a C++ number.
};

constexpr std::optional<ScalarKind> common_kind(OperandKind left, OperandKind right) {
  using enum ScalarKind;
  if (left.kind == boolean || right.kind == boolean) return left.kind == boolean ? right.kind : left.kind;
  if (left.is_plain != right.is_plain) {
    const ScalarKind lazy = left.is_plain ? right.kind : left.kind;
    return is_float(left.is_plain ? left.kind : right.kind) && !is_float(lazy) ? f64 : lazy;
  }
  const ScalarKind low = std::min(left.kind, right.kind);
  const ScalarKind high = std::max(left.kind, right.kind);
  if (is_float(high)) return is_float(low) || size_of(low) <= 2 ? high : f64;
  if (is_signed(low) == is_signed(high)) return high;
  if (high == u64) return std::nullopt;
  return std::max(low, high == u8 ? i16 : high == u16 ? i32 : i64);
}

template <ScalarKind kKind>
using TypeOf =
    std::tuple_element_t<static_cast<std::size_t>(kKind),
                         std::tuple<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
                                    std::uint16_t, std::uint32_t, std::uint64_t, float, double>>;

template <class T>
concept Operand = LazyValue<T> || ScalarType<T>;
template <class Left, class Right>
concept Operands = Operand<Left> && Operand<Right> && (LazyValue<Left> || LazyValue<Right>);

/// The number type of an operand, or of its elements.
template <class T>
using NumberOf = typename Element<std::conditional_t<kIsVec<Lifted<T>>, Lifted<T>, VecOf<Lifted<T>>>>::Type;

template <class Left, class Right>
constexpr auto find_common() {
  using First = NumberOf<Left>;
  using Second = NumberOf<Right>;
  if constexpr (ScalarType<First> && ScalarType<Second>) {
    constexpr auto kCommon =
        common_kind({kind_of<First>, ScalarType<Left>}, {kind_of<Second>, ScalarType<Right>});
    static_assert(kCommon.has_value(), "no type holds both uint64_t and a signed integer; use sw::cast");
    return std::type_identity<TypeOf<kCommon.value_or(ScalarKind::i64)>>();
  } else {
    static_assert(std::is_void_v<First> || std::is_void_v<Second>,
                  "arithmetic takes numbers, or arrays of numbers");
    return std::type_identity<void>();
  }
}
template <class Left, class Right>
using Common = typename decltype(find_common<Left, Right>())::type;

/// A lazy `T`, or an array of them if any operand is an array.
template <class T, class... Inputs>
using Broadcast =
    LazyOf<std::conditional_t<(std::is_void_v<Lifted<Inputs>> || ...), void,
                              std::conditional_t<(kIsVec<Lifted<Inputs>> || ...), VecOf<T>, T>>>;

template <class T>
using FloatOf = std::conditional_t<std::is_integral_v<T>, double, T>;
template <class T>
using SameType = T;
template <class T>
using Truth = bool;

template <class T>
inline constexpr bool kIsAnything = true;
template <class T>
inline constexpr bool kIsNumber = !std::is_same_v<T, bool>;
template <class T>
inline constexpr bool kIsBits = !std::is_floating_point_v<T>;
template <class T>
inline constexpr bool kIsBool = std::is_same_v<T, bool> || std::is_void_v<T>;

struct Argument {
  AnyLazy value;
  bool is_plain;
};

template <class T>
Argument argument(const T& operand) {
  return {spotweld::lazy(operand), ScalarType<T>};
}

SPOTWELD_API AnyLazy unary(std::string_view name, const AnyLazy& operand);
SPOTWELD_API AnyLazy binary(std::string_view name, const Argument& left, const Argument& right);
SPOTWELD_API AnyLazy if_else(const AnyLazy& condition, const Argument& on_true, const Argument& on_false);

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SPOTWELD_BINARY(function, name, takes, Gives)                             \
  template <class Left, class Right>                                              \
    requires detail::Operands<Left, Right>                                        \
  auto function(const Left& left, const Right& right) {                           \
    using T = detail::Common<Left, Right>;                                        \
    static_assert(detail::takes<T>, name " does not take operands of this type"); \
    return detail::Broadcast<detail::Gives<T>, Left, Right>(                      \
        detail::binary(name, detail::argument(left), detail::argument(right)));   \
  }

#define SPOTWELD_UNARY(function, name, takes, Gives)                                \
  template <LazyValue L>                                                            \
  auto function(const L& operand) {                                                 \
    using T = detail::Common<L, L>;                                                 \
    static_assert(detail::takes<T>, name " does not take an operand of this type"); \
    return detail::Broadcast<detail::Gives<T>, L>(detail::unary(name, operand));    \
  }
// NOLINTEND(bugprone-macro-parentheses)

SPOTWELD_BINARY(operator+, "+", kIsNumber, SameType)
SPOTWELD_BINARY(operator-, "-", kIsNumber, SameType)
SPOTWELD_BINARY(operator*, "*", kIsNumber, SameType)
SPOTWELD_BINARY(operator/, "/", kIsNumber, SameType)
SPOTWELD_BINARY(operator%, "%", kIsNumber, SameType)
SPOTWELD_BINARY(operator&, "&", kIsBits, SameType)
SPOTWELD_BINARY(operator|, "|", kIsBits, SameType)
SPOTWELD_BINARY(operator^, "^", kIsBits, SameType)
SPOTWELD_BINARY(operator<<, "<<", kIsBits, SameType)
SPOTWELD_BINARY(operator>>, ">>", kIsBits, SameType)
SPOTWELD_BINARY(operator==, "==", kIsAnything, Truth)
SPOTWELD_BINARY(operator!=, "!=", kIsAnything, Truth)
SPOTWELD_BINARY(operator<, "<", kIsAnything, Truth)
SPOTWELD_BINARY(operator<=, "<=", kIsAnything, Truth)
SPOTWELD_BINARY(operator>, ">", kIsAnything, Truth)
SPOTWELD_BINARY(operator>=, ">=", kIsAnything, Truth)
// On single values, the right side of these two runs only if the left does not decide.
SPOTWELD_BINARY(operator&&, "&&", kIsBool, SameType)
SPOTWELD_BINARY(operator||, "||", kIsBool, SameType)
SPOTWELD_BINARY(min, "min", kIsAnything, SameType)
SPOTWELD_BINARY(max, "max", kIsAnything, SameType)
SPOTWELD_BINARY(pow, "pow", kIsNumber, FloatOf)

SPOTWELD_UNARY(operator-, "-", kIsNumber, SameType)
SPOTWELD_UNARY(operator!, "!", kIsBool, SameType)
SPOTWELD_UNARY(operator~, "~", kIsBits, SameType)
SPOTWELD_UNARY(abs, "abs", kIsNumber, SameType)
// These turn integers into `double`.
SPOTWELD_UNARY(floor, "floor", kIsNumber, FloatOf)
SPOTWELD_UNARY(ceil, "ceil", kIsNumber, FloatOf)
SPOTWELD_UNARY(sqrt, "sqrt", kIsNumber, FloatOf)
SPOTWELD_UNARY(exp, "exp", kIsNumber, FloatOf)
SPOTWELD_UNARY(expm1, "expm1", kIsNumber, FloatOf)
SPOTWELD_UNARY(log, "log", kIsNumber, FloatOf)
SPOTWELD_UNARY(log1p, "log1p", kIsNumber, FloatOf)
SPOTWELD_UNARY(log2, "log2", kIsNumber, FloatOf)
SPOTWELD_UNARY(log10, "log10", kIsNumber, FloatOf)
SPOTWELD_UNARY(sin, "sin", kIsNumber, FloatOf)
SPOTWELD_UNARY(cos, "cos", kIsNumber, FloatOf)
SPOTWELD_UNARY(tan, "tan", kIsNumber, FloatOf)
SPOTWELD_UNARY(asin, "asin", kIsNumber, FloatOf)
SPOTWELD_UNARY(acos, "acos", kIsNumber, FloatOf)
SPOTWELD_UNARY(atan, "atan", kIsNumber, FloatOf)
SPOTWELD_UNARY(sinh, "sinh", kIsNumber, FloatOf)
SPOTWELD_UNARY(cosh, "cosh", kIsNumber, FloatOf)
SPOTWELD_UNARY(tanh, "tanh", kIsNumber, FloatOf)
SPOTWELD_UNARY(erf, "erf", kIsNumber, FloatOf)

#undef SPOTWELD_BINARY
#undef SPOTWELD_UNARY

/// Integers wrap. Floats saturate to integers, and NaN gives 0.
SPOTWELD_API AnyLazy cast(ScalarKind kind, const AnyLazy& operand);

template <ScalarType T, LazyValue L>
auto cast(const L& operand) {
  return detail::Broadcast<T, L>(cast(kind_of<T>, operand));
}

/// A single `condition` evaluates only the side that it picks, if both sides are arrays or neither is.
/// Otherwise it picks element by element, and an array on either side is evaluated whole.
template <LazyValue Condition, class OnTrue, class OnFalse>
auto if_else(const Condition& condition, const OnTrue& on_true, const OnFalse& on_false) {
  using namespace detail;
  static_assert(kIsBool<NumberOf<Condition>>, "the condition of if_else must be bool");
  const AnyLazy chosen = detail::if_else(condition, argument(on_true), argument(on_false));
  if constexpr (ScalarType<NumberOf<OnTrue>> && ScalarType<NumberOf<OnFalse>>) {
    return Broadcast<Common<OnTrue, OnFalse>, Condition, OnTrue, OnFalse>(chosen);
  } else if constexpr (std::is_void_v<Lifted<OnTrue>> || std::is_void_v<Lifted<OnFalse>>) {
    return chosen;
  } else {
    static_assert(std::is_same_v<NumberOf<OnTrue>, NumberOf<OnFalse>>,
                  "the sides of if_else must have one type");
    return Broadcast<NumberOf<OnTrue>, Condition, OnTrue, OnFalse>(chosen);
  }
}

}  // namespace spotweld
