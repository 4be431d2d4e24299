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
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <boost/hana/accessors.hpp>
#include <boost/hana/adapt_struct.hpp>
#include <boost/hana/concept/struct.hpp>
#include <boost/hana/define_struct.hpp>
#include <boost/hana/first.hpp>
#include <boost/hana/second.hpp>
#include <boost/hana/string.hpp>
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

/// A Hana struct's field names. A tuple has none.
template <Record T>
std::vector<std::string> field_names() {
  if constexpr (kIsTuple<T>) {
    return {};
  } else {
    return boost::hana::unpack(boost::hana::accessors<T>(), [](const auto&... accessors) {
      return std::vector<std::string>{std::string(boost::hana::first(accessors).c_str())...};
    });
  }
}

template <class T>
concept HasOneType = requires { Codec<T>::type(); };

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
  static Type type()
    requires(HasOneType<Fields> && ...)
  {
    return Type::structure({Codec<Fields>::type()...}, field_names<T>());
  }

  static bool accepts(const Type& type) {
    if (!type.is_structure() || type.fields().size() != sizeof...(Fields)) return false;
    if (!kIsTuple<T> && !type.field_names().empty() && type.field_names() != field_names<T>()) return false;
    [[maybe_unused]] std::size_t next = 0;
    return (Codec<Fields>::accepts(type.fields()[next++]) && ...);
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
    return with_fields(record, [](const Fields&... fields) {
      return Value::structure({Codec<Fields>::encode(fields)...}, field_names<T>());
    });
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

template <>
struct Codec<std::string> {
  static Type type() { return Type::string(); }
  static bool accepts(const Type& type) { return type.is_string(); }
  static Value encode(const std::string& text) { return Value::string(text); }
  static std::string decode(const Value& value) { return std::string(value.text()); }
};

template <class T>
struct Codec<std::optional<T>> {
  static Type type()
    requires detail::HasOneType<T>
  {
    return Type::nullable(Codec<T>::type());
  }
  static bool accepts(const Type& type) { return type.is_nullable() && Codec<T>::accepts(type.non_null()); }
  static Value encode(const std::optional<T>& value) {
    return value ? Value::nullable(Codec<T>::encode(*value)) : Value::null(type());
  }
  static std::optional<T> decode(const Value& value) {
    return value.is_null() ? std::nullopt : std::optional<T>(Codec<T>::decode(value.non_null()));
  }
};

template <class K, class V>
struct Codec<Dict<K, V>> {
  static Type type()
    requires(detail::HasOneType<K> && detail::HasOneType<V>)
  {
    return Type::dictionary(Codec<K>::type(), Codec<V>::type());
  }
  static bool accepts(const Type& type) {
    return type.is_dictionary() && Codec<K>::accepts(type.key()) && Codec<V>::accepts(type.value());
  }
  static Value encode(const Dict<K, V>& dictionary) { return dictionary.value(); }
  static Dict<K, V> decode(const Value& value) { return Dict<K, V>(value); }
};

template <class T>
struct Codec<Vec<T>> {
  static Type type()
    requires detail::HasOneType<T>
  {
    return Type::vector(Codec<T>::type());
  }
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
