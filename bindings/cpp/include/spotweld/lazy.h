#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <spotweld/codec.h>
#include <spotweld/logical.h>

namespace spotweld {

/// A value that is not computed yet, and whose type is known at run time. It holds its code and keeps what
/// that depends on alive, except for borrowed views. Immutable, cheap to copy, and tied to no context.
class SPOTWELD_API AnyLazy {
 public:
  explicit AnyLazy(const Value& data);

  [[nodiscard]] const Type& type() const;
  /// A field of a struct, or that field of each element of a vector of structs. That of a null is null.
  [[nodiscard]] AnyLazy field(std::size_t index) const;
  [[nodiscard]] AnyLazy field(std::string_view name) const;

  template <std::same_as<bool> Bool>
  explicit operator Bool() const {
    static_assert(sizeof(Bool) == 0,
                  "a lazy value has no truth yet: use sw::if_else(condition, a, b), && or ||");
    return false;
  }

 protected:
  [[noreturn]] void refuse_cast() const;
  /// Gives this value the field names that `type` has or lacks, if their types differ in nothing else.
  void take_names_of(const Type& type);

 private:
  friend struct detail::Access;
  explicit AnyLazy(std::shared_ptr<const void> node);

  std::shared_ptr<const void> node_;
};

template <class T>
class Lazy;

template <class T>
using Array = Lazy<Vec<T>>;

/// An `AnyLazy` or a `Lazy<T>`.
template <class T>
concept LazyValue = std::derived_from<T, AnyLazy>;

namespace detail {

// In the traits below, `void` is the type of an `AnyLazy`, and whatever is made from `void` is `void`.

template <class T>
std::type_identity<T> held_by(const Lazy<T>&);
std::type_identity<void> held_by(const AnyLazy&);
template <LazyValue L>
using Held = typename decltype(held_by(std::declval<const L&>()))::type;

template <class T>
using LazyOf = std::conditional_t<std::is_void_v<T>, AnyLazy, Lazy<T>>;
template <class T>
using VecOf = std::conditional_t<std::is_void_v<T>, void, Vec<T>>;
template <class... Fields>
using TupleOf = std::conditional_t<(std::is_void_v<Fields> || ...), void, std::tuple<Fields...>>;

template <class T>
inline constexpr bool kIsVec = false;
template <class T>
inline constexpr bool kIsVec<Vec<T>> = true;

template <class T>
inline constexpr bool kIsOptional = false;
template <class T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

template <class T>
struct Payload {
  using Type = T;
};
template <class T>
struct Payload<std::optional<T>> {
  using Type = T;
};
template <class T>
using NonNull = typename Payload<T>::Type;
template <class T, bool kCondition = true>
using Nullable = std::conditional_t<kCondition && !std::is_void_v<T>, std::optional<NonNull<T>>, T>;

/// What stands for a `std::string`.
template <class T>
concept Text = std::same_as<T, std::string> || std::same_as<T, std::string_view> ||
               std::same_as<std::decay_t<const T>, const char*>;

template <class T>
struct Element {
  static_assert(std::is_void_v<T>, "this operation takes a lazy array");
  using Type = void;
};
template <class T>
struct Element<Vec<T>> {
  using Type = T;
};
template <LazyValue L>
using ElementOf = typename Element<Held<L>>::Type;

/// A vector's element, or any other type itself.
template <class T>
using Item = typename Element<std::conditional_t<kIsVec<T>, T, VecOf<T>>>::Type;

/// A `Field` of the struct, the nullable struct, or the vector of either, that `T` is.
template <class T, class Field>
using LazyField = Lazy<std::conditional_t<kIsVec<T>, Vec<Nullable<Field, kIsOptional<Item<T>>>>,
                                          Nullable<Field, kIsOptional<T>>>>;

template <class T>
concept IntegerOrUnknown = std::is_void_v<T> || (std::integral<T> && !std::same_as<T, bool>);

template <class Record, class Field>
std::size_t field_index(Field Record::* member) {
  const Record sample{};
  std::size_t index = 0;
  const auto is_it = [&]<class Other>(const Other& field) {
    const bool found = std::same_as<Other, Field> && static_cast<const void*>(&field) == &(sample.*member);
    index += found ? 0 : 1;
    return found;
  };
  with_fields(sample, [&](const auto&... fields) { return (is_it(fields) || ...); });
  return index;
}

SPOTWELD_API AnyLazy tuple(const std::vector<AnyLazy>& fields);

}  // namespace detail

/// A lazy value that evaluates to a `T`.
template <class T>
class Lazy : public AnyLazy {
 public:
  /// Throws unless `untyped` has a type that `T` stands for.
  explicit Lazy(const AnyLazy& untyped) : AnyLazy(untyped) {
    if (!Codec<T>::accepts(type())) refuse_cast();
    if constexpr (!ScalarType<T> && detail::HasOneType<T>) take_names_of(Codec<T>::type());
  }

  /// A member of a struct, or that member of each element of an array of structs.
  template <class Field, class Record>
  auto operator[](Field Record::* member) const {
    static_assert(std::same_as<detail::NonNull<detail::Item<T>>, Record>,
                  "this is a member of another struct");
    return detail::LazyField<T, Field>(field(detail::field_index(member)));
  }
};

/// A field of a struct or a tuple, or that field of each element of an array of them.
template <std::size_t kIndex, LazyValue L>
auto get(const L& value) {
  using T = detail::Held<L>;
  if constexpr (std::is_void_v<T>) {
    return value.field(kIndex);
  } else {
    using Fields = detail::FieldsOf<detail::NonNull<detail::Item<T>>>;
    return detail::LazyField<T, std::tuple_element_t<kIndex, Fields>>(value.field(kIndex));
  }
}

template <class... Fields>
auto tuple(const Fields&... fields);

/// `value` as a lazy one: a copy of a number, a string or a struct, a share in a result, or a tuple of any of
/// those and of lazy values.
template <class T>
auto lazy(const T& value) {
  if constexpr (LazyValue<T>) {
    return detail::LazyOf<detail::Held<T>>(value);
  } else if constexpr (std::same_as<T, Value>) {
    return AnyLazy(value);
  } else if constexpr (std::same_as<T, Indices>) {
    return AnyLazy(value.value());
  } else if constexpr (detail::Text<T>) {
    return Lazy<std::string>(AnyLazy(Value::string(value)));
  } else if constexpr (detail::kIsTuple<T>) {
    return std::apply([](const auto&... fields) { return spotweld::tuple(fields...); }, value);
  } else {
    static_assert(
        requires { Codec<T>::encode(value); },
        "no sw::Codec encodes this type; for a range use sw::view, sw::own or sw::share");
    return Lazy<T>(AnyLazy(Codec<T>::encode(value)));
  }
}

namespace detail {
/// The type that `T` has once it is lazy.
template <class T>
using Lifted = Held<decltype(spotweld::lazy(std::declval<const T&>()))>;
}  // namespace detail

/// One lazy struct of several values. `Lazy<Struct>(tuple(...))` makes a Hana struct of it.
template <class... Fields>
auto tuple(const Fields&... fields) {
  return detail::LazyOf<detail::TupleOf<detail::Lifted<Fields>...>>(
      detail::tuple({spotweld::lazy(fields)...}));
}

/// The same, with one name for each field.
SPOTWELD_API AnyLazy structure(const std::vector<AnyLazy>& fields, std::vector<std::string> names);

/// A value that is given only when a compiled `Program` is called.
SPOTWELD_API AnyLazy parameter(const std::string& name, const Type& type);

template <class T>
Lazy<T> parameter(const std::string& name) {
  return Lazy<T>(parameter(name, Codec<T>::type()));
}

}  // namespace spotweld

// So that `auto [a, b] = lazy_tuple;` works.
template <class... Fields>
struct std::tuple_size<spotweld::Lazy<std::tuple<Fields...>>> : std::tuple_size<std::tuple<Fields...>> {};

template <std::size_t kIndex, class... Fields>
struct std::tuple_element<kIndex, spotweld::Lazy<std::tuple<Fields...>>> {
  using type = spotweld::Lazy<std::tuple_element_t<kIndex, std::tuple<Fields...>>>;
};
