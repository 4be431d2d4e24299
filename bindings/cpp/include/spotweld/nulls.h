#pragma once

// Values that may be null, which are `std::optional` in C++. Each function also takes a value that cannot be
// null, and on an array applies to each element.

#include <spotweld/operations.h>

namespace spotweld {
namespace detail {

SPOTWELD_API AnyLazy coalesce(const Argument& value, const Argument& fallback);

}  // namespace detail

/// Never null itself.
template <LazyValue L>
auto is_null(const L& value) {
  return detail::Broadcast<bool, L>(detail::apply_elementwise("isnull", {value}));
}

/// `value` where `condition` is true, and null elsewhere.
template <detail::Operand T, LazyValue Condition>
auto valid_when(const T& value, const Condition& condition) {
  static_assert(detail::kIsBool<detail::ItemOf<Condition>>, "the condition of valid_when must be bool");
  return detail::Broadcast<detail::Nullable<detail::ItemOf<T>>, T, Condition>(
      detail::apply_elementwise("validwhen", {lazy(value), condition}));
}

/// `value`, or where that is null, `fallback`. Numbers are promoted as for an operator.
template <LazyValue L, detail::Operand Fallback>
auto coalesce(const L& value, const Fallback& fallback) {
  using namespace detail;
  const AnyLazy either = detail::coalesce(argument(value), argument(fallback));
  if constexpr (kIsOptional<Held<L>> && kIsVec<NonNull<Held<L>>>) {
    static_assert(kMatch<Held<L>, Lifted<Fallback>>, "the fallback for an array must be such an array");
    return LazyOf<Unified<NonNull<Held<L>>, Lifted<Fallback>>>(either);
  } else {
    return typed<Broadcast<Nullable<Common<L, Fallback>, kMayBeNull<Fallback>>, L, Fallback>>(either);
  }
}

/// `value` in a type that has no null. A null is an error.
template <LazyValue L>
auto value_or_error(const L& value) {
  return detail::Broadcast<detail::PayloadOf<L>, L>(detail::apply_elementwise("unwrap", {value}));
}

/// The elements that are not null, in order.
template <LazyValue L>
auto drop_nulls(const L& array) {
  return detail::LazyOf<detail::VecOf<detail::NonNull<detail::ElementOf<L>>>>(
      spotweld::apply("dropnulls", array));
}

}  // namespace spotweld
