#pragma once

// Operators and maths on lazy values. On an array they apply to each element, and a single value is repeated.
//
// Two lazy numbers are promoted as in NumPy. A plain C++ number takes the lazy operand's type, and must fit
// it unless they are compared; only a float beside an integer makes both `double`. Integers wrap, and `/` and
// `%` truncate.
//
// Times and decimals have the rules in docs/types.md. A `std::chrono` time point beside a timestamp with a
// zone is that instant in UTC.
//
// A null operand gives null, except that `&&`, `||`, and `&` and `|` on truth values follow SQL's
// three-valued logic. Comparisons, `min` and `max` also take strings and structs, in the order of `sort`.

#include <optional>
#include <string_view>

#include <spotweld/operands.h>

namespace spotweld {
namespace detail {

template <class T>
using FloatOf = std::conditional_t<std::is_integral_v<T>, double, std::conditional_t<Logical<T>, void, T>>;
template <class T>
using SameType = T;
template <class T>
using Truth = bool;

SPOTWELD_API AnyLazy unary(std::string_view name, const AnyLazy& operand);
SPOTWELD_API AnyLazy binary(std::string_view name, const Argument& left, const Argument& right);
SPOTWELD_API AnyLazy if_else(const AnyLazy& condition, const Argument& on_true, const Argument& on_false);
SPOTWELD_API AnyLazy check(const AnyLazy& condition, const AnyLazy& value, std::string_view message);
SPOTWELD_API AnyLazy null_item(const AnyLazy& operand);

/// `side`, or for `std::nullopt` the null of the other side's items.
template <class Side, class Other>
decltype(auto) typed_side(const Side& side, const Other& other) {
  if constexpr (std::is_same_v<Side, std::nullopt_t>) {
    return LazyOf<Nullable<ItemOf<Other>>>(null_item(spotweld::lazy(other)));
  } else {
    return side;
  }
}

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SPOTWELD_BINARY(function, name, takes, Gives)                                                    \
  template <class Left, class Right>                                                                     \
    requires detail::Operands<Left, Right>                                                               \
  auto function(const Left& left, const Right& right) {                                                  \
    using T = detail::Common<Left, Right>;                                                               \
    static_assert(detail::takes<T>, name " does not take operands of this type");                        \
    using Result = detail::Outcome<detail::Gives<T>, !detail::takes<std::string>, name[0], Left, Right>; \
    return detail::typed<detail::Propagate<Result, Left, Right>>(                                        \
        detail::binary(name, detail::argument(left), detail::argument(right)));                          \
  }

#define SPOTWELD_UNARY(function, name, takes, Gives)                                \
  template <LazyValue L>                                                            \
  auto function(const L& operand) {                                                 \
    using T = detail::Common<L, L>;                                                 \
    static_assert(detail::takes<T>, name " does not take an operand of this type"); \
    return detail::Propagate<detail::Gives<T>, L>(detail::unary(name, operand));    \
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

/// To a scalar or a logical type, by value. What a logical type cannot hold is an error.
SPOTWELD_API AnyLazy cast(const Type& type, const AnyLazy& operand);

template <class T, LazyValue L>
  requires detail::Logical<T>
auto cast(const L& operand) {
  return detail::Propagate<T, L>(cast(Codec<T>::type(), operand));
}

/// The integers that store logical values, and the way back, which checks nothing. Neither makes a copy.
SPOTWELD_API AnyLazy storage(const AnyLazy& operand);
SPOTWELD_API AnyLazy from_storage(const Type& type, const AnyLazy& stored);

template <ScalarType T, LazyValue L>
auto cast(const L& operand) {
  static_assert(detail::kIsNumber<detail::PayloadOf<L>> || detail::kIsBool<detail::PayloadOf<L>>,
                "cast takes numbers");
  return detail::Propagate<T, L>(cast(kind_of<T>, operand));
}

/// A single `condition` evaluates only the side that it picks, if both sides are arrays or neither is.
/// Otherwise it picks element by element, and an array on either side is evaluated whole. A null condition
/// is false. One side may be `std::nullopt`.
template <LazyValue Condition, class OnTrue, class OnFalse>
auto if_else(const Condition& condition, const OnTrue& on_true, const OnFalse& on_false) {
  using namespace detail;
  static_assert(kIsBool<ItemOf<Condition>>, "the condition of if_else must be bool");
  if constexpr (std::is_same_v<OnTrue, std::nullopt_t> || std::is_same_v<OnFalse, std::nullopt_t>) {
    return spotweld::if_else(condition, typed_side(on_true, on_false), typed_side(on_false, on_true));
  } else {
    using T = Nullable<Common<OnTrue, OnFalse>, kMayBeNull<OnTrue, OnFalse>>;
    return typed<Broadcast<T, Condition, OnTrue, OnFalse>>(
        detail::if_else(condition, argument(on_true), argument(on_false)));
  }
}

/// `value`, but evaluating it fails with `message` unless `condition` is true, and not false or null. An
/// array of conditions goes element by element, and the error has the first position that fails.
template <LazyValue Condition, class T>
auto check(const Condition& condition, const T& value, std::string_view message) {
  static_assert(detail::kIsBool<detail::ItemOf<Condition>>, "the condition of check must be bool");
  return detail::Broadcast<detail::ItemOf<T>, Condition, T>(detail::check(condition, lazy(value), message));
}

}  // namespace spotweld
