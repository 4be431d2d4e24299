#pragma once

// Matching the elements of two arrays by key, through a hash table of the right one. Results are in the order
// of `left`, and then of `right`. As in SQL, a key that is null, or has a null field, matches nothing.

#include <cstdint>

#include <spotweld/sequences.h>

namespace spotweld {
namespace detail {

enum class JoinKind : std::uint8_t { inner, left, semi, anti };

SPOTWELD_API AnyLazy hash_join(JoinKind kind, const AnyLazy& left, const AnyLazy& right,
                               const Traced& left_key, const Traced& right_key);

template <class Row, class Left, class Right, class LeftKey, class RightKey>
auto join_as(JoinKind kind, const Left& left, const Right& right, LeftKey& left_key, RightKey& right_key) {
  using L = ElementOf<Left>;
  using R = ElementOf<Right>;
  static_assert(kMatch<ResultOf<L, LeftKey>, ResultOf<R, RightKey>>,
                "the keys of a join must have one type; use sw::cast");
  return LazyOf<VecOf<Row>>(hash_join(kind, left, right, trace<L>(left_key), trace<R>(right_key)));
}

}  // namespace detail

/// Each pair of elements that match.
template <LazyValue Left, LazyValue Right, class LeftKey, class RightKey>
auto join(const Left& left, const Right& right, LeftKey left_key, RightKey right_key) {
  using Row = detail::TupleOf<detail::ElementOf<Left>, detail::ElementOf<Right>>;
  return detail::join_as<Row>(detail::JoinKind::inner, left, right, left_key, right_key);
}

/// Those, and each left element that has no match, with a null.
template <LazyValue Left, LazyValue Right, class LeftKey, class RightKey>
auto left_join(const Left& left, const Right& right, LeftKey left_key, RightKey right_key) {
  using Row = detail::TupleOf<detail::ElementOf<Left>, detail::Nullable<detail::ElementOf<Right>>>;
  return detail::join_as<Row>(detail::JoinKind::left, left, right, left_key, right_key);
}

/// The left elements that have a match.
template <LazyValue Left, LazyValue Right, class LeftKey, class RightKey>
auto semi_join(const Left& left, const Right& right, LeftKey left_key, RightKey right_key) {
  using Row = detail::ElementOf<Left>;
  return detail::join_as<Row>(detail::JoinKind::semi, left, right, left_key, right_key);
}

/// The left elements that have none.
template <LazyValue Left, LazyValue Right, class LeftKey, class RightKey>
auto anti_join(const Left& left, const Right& right, LeftKey left_key, RightKey right_key) {
  using Row = detail::ElementOf<Left>;
  return detail::join_as<Row>(detail::JoinKind::anti, left, right, left_key, right_key);
}

}  // namespace spotweld
