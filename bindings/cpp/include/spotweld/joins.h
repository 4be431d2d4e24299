#pragma once

// Matching the elements of two arrays by key, through a hash table of the right one. Results are in the order
// of `left`, and then of `right`. As in SQL, a key that is null, or has a null field, matches nothing.

#include <string_view>

#include <spotweld/sequences.h>

namespace spotweld {
namespace detail {

template <class Row, class Left, class Right, class LeftKey, class RightKey>
auto join_as(std::string_view name, const Left& left, const Right& right, LeftKey& left_key,
             RightKey& right_key) {
  using L = ElementOf<Left>;
  using R = ElementOf<Right>;
  static_assert(kMatch<ResultOf<L, LeftKey>, ResultOf<R, RightKey>>,
                "the keys of a join must have one type; use sw::cast");
  return LazyOf<VecOf<Row>>(spotweld::apply(name, left, right, trace<L>(left_key), trace<R>(right_key)));
}

}  // namespace detail

/// Each pair of elements that match.
template <LazyValue Left, LazyValue Right, class LeftKey, class RightKey>
auto join(const Left& left, const Right& right, LeftKey left_key, RightKey right_key) {
  using Row = detail::TupleOf<detail::ElementOf<Left>, detail::ElementOf<Right>>;
  return detail::join_as<Row>("join", left, right, left_key, right_key);
}

/// Those, and each left element that has no match, with a null.
template <LazyValue Left, LazyValue Right, class LeftKey, class RightKey>
auto left_join(const Left& left, const Right& right, LeftKey left_key, RightKey right_key) {
  using Row = detail::TupleOf<detail::ElementOf<Left>, detail::Nullable<detail::ElementOf<Right>>>;
  return detail::join_as<Row>("leftjoin", left, right, left_key, right_key);
}

/// The left elements that have a match.
template <LazyValue Left, LazyValue Right, class LeftKey, class RightKey>
auto semi_join(const Left& left, const Right& right, LeftKey left_key, RightKey right_key) {
  using Row = detail::ElementOf<Left>;
  return detail::join_as<Row>("semijoin", left, right, left_key, right_key);
}

/// The left elements that have none.
template <LazyValue Left, LazyValue Right, class LeftKey, class RightKey>
auto anti_join(const Left& left, const Right& right, LeftKey left_key, RightKey right_key) {
  using Row = detail::ElementOf<Left>;
  return detail::join_as<Row>("antijoin", left, right, left_key, right_key);
}

}  // namespace spotweld
