#pragma once

// How C++ types map to IR types. `Codec<T>` has:
//
//   static bool accepts(const Type&);   whether a value of that IR type can be read as a T
//   static T decode(const Value&);
//   static Value encode(const T&);      if a T can be an input; it may give a lazy value instead
//   static Type type();                 if T has one IR type, as a field or an element needs
//
// Specialise it for a type of your own. `FixedCodec` supplies `accepts` from `type`.

#include <cstring>
#include <tuple>
#include <utility>

#include <boost/hana/accessors.hpp>
#include <boost/hana/adapt_struct.hpp>
#include <boost/hana/concept/struct.hpp>
#include <boost/hana/define_struct.hpp>
#include <boost/hana/second.hpp>
#include <boost/hana/unpack.hpp>

#include <spotweld/vec.h>

namespace spotweld {

template <class T>
struct FixedCodec {
  static bool accepts(const Type& type) { return type == Codec<T>::type(); }
};

namespace detail {

template <class T>
inline constexpr bool kIsTuple = false;
template <class... Fields>
inline constexpr bool kIsTuple<std::tuple<Fields...>> = true;
template <class First, class Second>
inline constexpr bool kIsTuple<std::pair<First, Second>> = true;

/// A tuple, a pair, or a struct declared with BOOST_HANA_DEFINE_STRUCT or BOOST_HANA_ADAPT_STRUCT.
template <class T>
concept Record = kIsTuple<T> || boost::hana::Struct<T>::value;

/// Calls `function` with a reference to each field.
template <class T, class Function>
decltype(auto) with_fields(T& record, const Function& function) {
  if constexpr (kIsTuple<std::remove_const_t<T>>) {
    return std::apply(function, record);
  } else {
    return boost::hana::unpack(boost::hana::accessors<std::remove_const_t<T>>(),
                               [&](const auto&... accessors) -> decltype(auto) {
                                 return function(boost::hana::second(accessors)(record)...);
                               });
  }
}

struct ListFields {
  template <class... Fields>
  std::type_identity<std::tuple<Fields...>> operator()(const Fields&... /*fields*/) const {
    return {};
  }
};

/// A record's field types, as a `std::tuple`.
template <Record T>
using FieldsOf = typename decltype(with_fields(std::declval<const T&>(), ListFields()))::type;

template <class T, class Fields>
struct RecordCodec;

template <class T, class... Fields>
struct RecordCodec<T, std::tuple<Fields...>> {
  static Type type() { return Type::structure({Codec<Fields>::type()...}); }

  static bool accepts(const Type& type) {
    [[maybe_unused]] std::size_t next = 0;
    return type.is_structure() && type.fields().size() == sizeof...(Fields) &&
           (Codec<Fields>::accepts(type.fields()[next++]) && ...);
  }

  static T decode(const Value& value) {
    auto decoded = [&]<std::size_t... kField>(std::index_sequence<kField...>) {
      return std::tuple<Fields...>(Codec<Fields>::decode(value[kField])...);
    }(std::index_sequence_for<Fields...>());
    if constexpr (kIsTuple<T>) {
      return std::make_from_tuple<T>(std::move(decoded));
    } else {
      // An adapted struct may list its members in another order, or only some of them.
      T record{};
      with_fields(record, [&](auto&... fields) { std::tie(fields...) = std::move(decoded); });
      return record;
    }
  }

  static Value encode(const T& record) {
    return with_fields(
        record, [](const Fields&... fields) { return Value::structure({Codec<Fields>::encode(fields)...}); });
  }
};

}  // namespace detail

template <ScalarType T>
struct Codec<T> : FixedCodec<T> {
  static Type type() { return kind_of<T>; }
  static Value encode(T scalar) { return Value(scalar); }
  static T decode(const Value& value) {
    T scalar;
    std::memcpy(&scalar, value.data(), sizeof scalar);
    return scalar;
  }
};

template <detail::Record T>
struct Codec<T> : detail::RecordCodec<T, detail::FieldsOf<T>> {};

template <class T>
struct Codec<Vec<T>> {
  static Type type() { return Type::vector(Codec<T>::type()); }
  static bool accepts(const Type& type) { return type.is_vector() && Codec<T>::accepts(type.element()); }
  static Value encode(const Vec<T>& vector) { return vector.value(); }
  static Vec<T> decode(const Value& value) { return Vec<T>(value); }
};

template <>
struct Codec<Indices> {
  static bool accepts(const Type& type) {
    return Codec<Vec<std::int32_t>>::accepts(type) || Codec<Vec<std::int64_t>>::accepts(type);
  }
  static Value encode(const Indices& indices) { return indices.value(); }
  static Indices decode(const Value& value) { return Indices(value); }
};

}  // namespace spotweld
