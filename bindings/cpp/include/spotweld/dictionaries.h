#pragma once

// Finding equal values. A key is of any type that holds no dictionary. All NaNs are one key, -0 is 0, and
// null is a key like any other. Keys keep the order in which they were first seen.

#include <cstdint>
#include <tuple>

#include <spotweld/sequences.h>

namespace spotweld {
namespace detail {

/// An operation on a dictionary and one key, or each of an array of keys.
SPOTWELD_API AnyLazy probe(std::string_view operation, const AnyLazy& dictionary, const AnyLazy& keys);

template <class K, class V>
using DictOf = std::conditional_t<std::is_void_v<K> || std::is_void_v<V>, void, Dict<K, V>>;

template <class T>
struct Entry {
  static_assert(std::is_void_v<T>, "this operation takes a lazy dictionary");
  using Key = void;
  using Mapped = void;
};
template <class K, class V>
struct Entry<Dict<K, V>> {
  using Key = K;
  using Mapped = V;
};
template <LazyValue L>
using MappedOf = typename Entry<Held<L>>::Mapped;

/// `found` as a lazy `T`, or an array of them if `Sought` is an array of the dictionary's keys.
template <class T, class L, class Sought>
auto for_each_key(const AnyLazy& found) {
  using Key = typename Entry<Held<L>>::Key;
  if constexpr (kMatch<Lifted<Sought>, Key>) {
    return LazyOf<std::conditional_t<std::is_void_v<Lifted<Sought>> || std::is_void_v<Key>, void, T>>(found);
  } else {
    static_assert(!LazyValue<Sought> || kMatch<ItemOf<Sought>, Key>,
                  "the key must have the dictionary's key type");
    return Broadcast<T, Sought>(found);
  }
}

}  // namespace detail

/// The hash of a key, or of each element of an array. It may change between versions.
template <LazyValue L>
auto hash(const L& key) {
  return detail::Broadcast<std::uint64_t, L>(detail::apply_elementwise("hash", {key}));
}

/// The distinct elements.
template <LazyValue L>
auto unique(const L& array) {
  return detail::ArrayLike<L>(spotweld::apply("unique", array));
}

/// The pair (codes, uniques), as pandas' `factorize`: the distinct elements, and for each element its
/// position among them. A null has the code -1, and is not among the uniques.
template <LazyValue L>
auto number_keys(const L& array) {
  using Uniques = detail::VecOf<detail::NonNull<detail::ElementOf<L>>>;
  return detail::LazyOf<detail::TupleOf<Vec<std::int64_t>, Uniques>>(spotweld::apply("numberkeys", array));
}

/// A dictionary from each key to the array of its elements, in order.
template <LazyValue L, class Function>
auto group_by(const L& array, Function key) {
  using T = detail::ElementOf<L>;
  return detail::LazyOf<detail::DictOf<detail::ResultOf<T, Function>, detail::VecOf<T>>>(
      spotweld::apply("groupby", array, detail::trace<T>(key)));
}

/// A dictionary from each of `keys` to the value at its position. A repeated key is an error.
template <LazyValue Keys, LazyValue Values>
auto dictionary(const Keys& keys, const Values& values) {
  return detail::LazyOf<detail::DictOf<detail::ElementOf<Keys>, detail::ElementOf<Values>>>(
      spotweld::apply("dictionary", keys, values));
}

/// The same, but a repeated key's values are combined.
template <LazyValue Keys, LazyValue Values, class How>
auto dictionary(const Keys& keys, const Values& values, const How& combiner) {
  return decltype(dictionary(keys, values))(spotweld::apply(
      "dictionary", keys, values, detail::trace_combiner<detail::ElementOf<Values>>(combiner)));
}

/// The array of a dictionary's (key, value) pairs.
template <LazyValue L>
auto entries(const L& dictionary) {
  using Entry = detail::Entry<detail::Held<L>>;
  return detail::LazyOf<detail::VecOf<detail::TupleOf<typename Entry::Key, typename Entry::Mapped>>>(
      spotweld::apply("tovec", dictionary));
}

// These take one key, or an array of keys. A C++ number takes the key's type, and must fit it.

/// An absent key is an error.
template <LazyValue L, detail::Operand Key>
auto lookup(const L& dictionary, const Key& key) {
  return detail::for_each_key<detail::MappedOf<L>, L, Key>(detail::probe("lookup", dictionary, lazy(key)));
}

/// An absent key gives null.
template <LazyValue L, detail::Operand Key>
auto find(const L& dictionary, const Key& key) {
  return detail::for_each_key<detail::Nullable<detail::MappedOf<L>>, L, Key>(
      detail::probe("get", dictionary, lazy(key)));
}

template <LazyValue L, detail::Operand Key>
auto contains(const L& dictionary, const Key& key) {
  return detail::for_each_key<bool, L, Key>(detail::probe("keyexists", dictionary, lazy(key)));
}

}  // namespace spotweld
