#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <spotweld/export.h>

namespace spotweld {

enum class ScalarKind : std::uint8_t { boolean, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64 };

/// The C++ types that have a `ScalarKind`.
template <class T>
concept ScalarType = std::is_arithmetic_v<T> && sizeof(T) <= sizeof(std::int64_t);

template <ScalarType T>
inline constexpr ScalarKind kind_of = [] {
  using enum ScalarKind;
  if (std::is_same_v<std::remove_cv_t<T>, bool>) return boolean;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? f32 : f64;
  if (sizeof(T) == 1) return std::is_signed_v<T> ? i8 : u8;
  if (sizeof(T) == 2) return std::is_signed_v<T> ? i16 : u16;
  if (sizeof(T) == 4) return std::is_signed_v<T> ? i32 : u32;
  return std::is_signed_v<T> ? i64 : u64;
}();

/// Calls `function` with a zero of the C++ type that `kind` stands for.
template <class Function>
constexpr decltype(auto) dispatch(ScalarKind kind, Function&& function) {
  // clang-format off
  switch (kind) {
    case ScalarKind::boolean: return function(bool{});
    case ScalarKind::i8: return function(std::int8_t{});
    case ScalarKind::i16: return function(std::int16_t{});
    case ScalarKind::i32: return function(std::int32_t{});
    case ScalarKind::i64: return function(std::int64_t{});
    case ScalarKind::u8: return function(std::uint8_t{});
    case ScalarKind::u16: return function(std::uint16_t{});
    case ScalarKind::u32: return function(std::uint32_t{});
    case ScalarKind::u64: return function(std::uint64_t{});
    case ScalarKind::f32: return function(float{});
    case ScalarKind::f64: break;
  }
  // clang-format on
  return function(double{});
}

constexpr bool is_float(ScalarKind kind) { return kind == ScalarKind::f32 || kind == ScalarKind::f64; }
constexpr bool is_signed(ScalarKind kind) { return kind >= ScalarKind::i8 && kind <= ScalarKind::i64; }
constexpr bool is_integer(ScalarKind kind) { return kind >= ScalarKind::i8 && kind <= ScalarKind::u64; }

/// Bytes that one value takes in memory. A bool takes one.
constexpr std::int64_t size_of(ScalarKind kind) {
  return dispatch(kind, [](auto zero) { return static_cast<std::int64_t>(sizeof(zero)); });
}

/// The kind's name in IR text: "bool", "i32", "f64".
SPOTWELD_API std::string_view name_of(ScalarKind kind);

}  // namespace spotweld
