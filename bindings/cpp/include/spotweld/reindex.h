#pragma once

#include <concepts>
#include <cstdint>
#include <string>

#include <spotweld/context.h>
#include <spotweld/operations.h>

namespace spotweld {

/// What to do with an id that is not among the keys.
enum class Missing : std::uint8_t {
  mark,   ///< Give -1. Only `reindex` can.
  error,  ///< Fail, and name the first such id.
  drop,   ///< Leave it out.
};

/// An index of distinct integers, strings, times or decimals that is built now, and can be probed many times
/// from many threads. It stands wherever keys or ids to look in are wanted.
class SPOTWELD_API Indexer : public AnyLazy {
 public:
  explicit Indexer(const AnyLazy& keys, const Context& context = default_context());

  [[nodiscard]] std::int64_t size() const;
};

namespace detail {

template <class T>
concept Id = IntegerOrUnknown<NonNull<T>> || Logical<NonNull<T>> || std::same_as<NonNull<T>, std::string>;
}  // namespace detail

/// The position of each of `ids` among `keys`, which are distinct and in any order. Integers of different
/// types compare by value. A null id is absent, and a null key is an error.
template <LazyValue Keys, LazyValue Ids>
Array<std::int64_t> reindex(const Keys& keys, const Ids& ids, Missing missing = Missing::mark) {
  static_assert(detail::Id<detail::ElementOf<Keys>> && detail::Id<detail::ElementOf<Ids>>,
                "the keys and the ids of reindex must be integers, strings, times or decimals");
  return Array<std::int64_t>(spotweld::apply("reindex", keys, ids, missing));
}

}  // namespace spotweld
