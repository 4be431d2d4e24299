#pragma once

// How reductions combine two values, which are numbers or structs of them, and may be nullable.

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include <spotweld/operands.h>

namespace spotweld {

/// These go field by field, in the values' own type, but for sums of decimals, which widen. They skip nulls,
/// and where the values are nullable, give null if there was nothing else.
enum class Combiner : std::uint8_t { add, multiply, min, max };

/// See `associative`.
template <class Identity, class Function>
struct CustomCombiner {
  Identity identity;
  Function function;
  bool is_commutative;
};

/// A combiner that keeps the values' order, but groups them in any way. `function` takes the earlier and the
/// later. Each total starts from `identity`, once. Numbers in `identity` take the values' types.
///
/// `function` is traced, and the numbers that it captures are compiled in. It must read no array and no
/// parameter, and hold nothing that can fail, such as an integer division by a variable.
template <class Identity, class Function>
CustomCombiner<Identity, Function> associative(Identity identity, Function function) {
  return {std::move(identity), std::move(function), false};
}

/// The same, for a function that may also take the values in any order, which is faster.
template <class Identity, class Function>
CustomCombiner<Identity, Function> commutative(Identity identity, Function function) {
  return {std::move(identity), std::move(function), true};
}

namespace detail {

struct AnyCombiner {
  Combiner builtin = Combiner::add;  ///< Unless there is an identity.
  std::optional<AnyLazy> identity;
  std::function<AnyLazy(const AnyLazy&, const AnyLazy&)> function;
  bool is_commutative = true;
};

template <class T>
inline constexpr bool kCanCombine = !kIsVec<NonNull<T>> && !Text<NonNull<T>>;

template <class T>
AnyCombiner trace_combiner(Combiner combiner) {
  static_assert(kCanCombine<T>, "only numbers, and structs of them, can be combined");
  return {combiner, std::nullopt, nullptr, true};
}

template <class T, class Identity, class Function>
AnyCombiner trace_combiner(const CustomCombiner<Identity, Function>& combiner) {
  static_assert(kCanCombine<T>, "only numbers, and structs of them, can be combined");
  static_assert(std::invocable<const Function&, LazyOf<T>, LazyOf<T>>,
                "a combiner must take two lazy values");
  const auto function = [&](const AnyLazy& earlier, const AnyLazy& later) -> AnyLazy {
    const auto both = spotweld::lazy(combiner.function(LazyOf<T>(earlier), LazyOf<T>(later)));
    static_assert(kBecomes<Held<decltype(both)>, T>, "a combiner must give the type that it takes");
    return both;
  };
  return {Combiner::add, spotweld::lazy(combiner.identity), function, combiner.is_commutative};
}

}  // namespace detail
}  // namespace spotweld
