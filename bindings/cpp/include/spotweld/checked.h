#pragma once

// Integer arithmetic that does not wrap. Where a result does not fit its type, `checked_add` and its like
// fail with `ErrorCode::overflow`, and `try_add` and its like give null. A zero divisor fails, or gives null,
// too. Operands are promoted and repeated as in arithmetic.h, and a null one gives null.
// Times and decimals, which never wrap, take `try_add`, `try_subtract`, `try_multiply` and `try_cast`.

#include <string_view>

#include <spotweld/operations.h>

namespace spotweld {
namespace detail {

SPOTWELD_API AnyLazy checked_binary(std::string_view operation, std::string_view symbol, const Argument& left,
                                    const Argument& right);

}  // namespace detail

/// From any number to any other. A float loses its fraction first, and NaN fits no integer.
SPOTWELD_API AnyLazy checked_cast(ScalarKind kind, const AnyLazy& operand);
SPOTWELD_API AnyLazy try_cast(ScalarKind kind, const AnyLazy& operand);

/// As `cast` to a logical type, with null for what that cannot hold.
SPOTWELD_API AnyLazy try_cast(const Type& type, const AnyLazy& operand);

template <detail::Logical T, LazyValue L>
auto try_cast(const L& operand) {
  return detail::Propagate<std::optional<T>, L>(try_cast(Codec<T>::type(), operand));
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SPOTWELD_CHECKED_BINARY(function, operation, symbol, gives_null)                             \
  template <class Left, class Right>                                                                 \
    requires detail::Operands<Left, Right>                                                           \
  auto function(const Left& left, const Right& right) {                                              \
    using T = detail::Common<Left, Right>;                                                           \
    static_assert(detail::IntegerOrUnknown<T> || detail::Logical<T>,                                 \
                  #function " takes integers, times or decimals");                                   \
    using Result = detail::Outcome<T, true, symbol[0], Left, Right>;                                 \
    return detail::typed<detail::Propagate<detail::Nullable<Result, gives_null>, Left, Right>>(      \
        detail::checked_binary(operation, symbol, detail::argument(left), detail::argument(right))); \
  }

// Of a sum, only the whole must fit. It skips nulls, as `sum` does.
#define SPOTWELD_CHECKED(prefix, gives_null)                                                          \
  SPOTWELD_CHECKED_BINARY(prefix##_add, #prefix "add", "+", gives_null)                               \
  SPOTWELD_CHECKED_BINARY(prefix##_subtract, #prefix "subtract", "-", gives_null)                     \
  SPOTWELD_CHECKED_BINARY(prefix##_multiply, #prefix "multiply", "*", gives_null)                     \
  SPOTWELD_CHECKED_BINARY(prefix##_divide, #prefix "divide", "/", gives_null)                         \
  template <LazyValue L>                                                                              \
  auto prefix##_negate(const L& operand) {                                                            \
    static_assert(detail::IntegerOrUnknown<detail::PayloadOf<L>>, #prefix "_negate takes integers");  \
    return detail::Propagate<detail::Nullable<detail::PayloadOf<L>, gives_null>, L>(                  \
        detail::apply_elementwise(#prefix "negate", {operand}));                                      \
  }                                                                                                   \
  template <LazyValue L>                                                                              \
  auto prefix##_sum(const L& array) {                                                                 \
    using T = detail::ElementOf<L>;                                                                   \
    static_assert(detail::IntegerOrUnknown<detail::NonNull<T>>, #prefix "_sum takes integers");       \
    return detail::LazyOf<detail::Nullable<T, gives_null>>(spotweld::apply(#prefix "sum", array));    \
  }                                                                                                   \
  template <ScalarType T, LazyValue L>                                                                \
  auto prefix##_cast(const L& operand) {                                                              \
    return detail::Propagate<detail::Nullable<T, gives_null>, L>(prefix##_cast(kind_of<T>, operand)); \
  }
// NOLINTEND(bugprone-macro-parentheses)

SPOTWELD_CHECKED(checked, false)
SPOTWELD_CHECKED(try, true)

#undef SPOTWELD_CHECKED
#undef SPOTWELD_CHECKED_BINARY

}  // namespace spotweld
