// The C++ types that stand for logical ones: `std::chrono`'s, `Decimal` and `Interval`.
#pragma once

#include <chrono>
#include <compare>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <spotweld/codec.h>

namespace spotweld {

/// The number `units / 10^scale`, of the type `decimal[precision, scale]`. An `i128` is read as one too.
struct SPOTWELD_API Decimal {
  __extension__ using Units = __int128;

  Decimal() = default;
  Decimal(Units its_units, int its_precision, int its_scale)
      : units(its_units), precision(its_precision), scale(its_scale) {}
  /// In the least type that holds it, so "0.05" is a decimal[2, 2].
  explicit Decimal(std::string_view text);

  [[nodiscard]] std::string to_string() const;
  /// By value, so 1.5 equals 1.50.
  bool operator==(const Decimal& other) const { return std::is_eq(*this <=> other); }
  std::weak_ordering operator<=>(const Decimal& other) const;

  Units units = 0;
  int precision = 1;
  int scale = 0;
};

SPOTWELD_API std::ostream& operator<<(std::ostream& stream, const Decimal& number);

/// An `interval[ns]`. `std::chrono::months` and `years` are intervals too.
struct Interval {
  std::int32_t months = 0;
  std::int32_t days = 0;
  std::int64_t nanoseconds = 0;

  bool operator==(const Interval&) const = default;
};

template <>
struct SPOTWELD_API Codec<Decimal> {
  static bool accepts(const Type& type) {
    return type.is(LogicalKind::decimal) || type.is(LogicalKind::i128);
  }
  static Value encode(const Decimal& number);
  static Decimal decode(const Value& value);
};

template <>
struct SPOTWELD_API Codec<Interval> {
  static Type type() { return Type::interval(TimeUnit::nanosecond); }
  static bool accepts(const Type& type) { return type.is(LogicalKind::interval); }
  static Value encode(const Interval& interval);
  static Interval decode(const Value& value);
};

namespace detail {

template <class Period, class... Periods>
inline constexpr int kPlaceAmong = [] {
  int place = 0;
  for (const bool is_it : {std::ratio_equal_v<Period, Periods>...}) {
    if (is_it) return place;
    ++place;
  }
  return -1;
}();

template <class Duration>
inline constexpr int kUnitNumber =
    kPlaceAmong<typename Duration::period, std::ratio<86'400>, std::ratio<3'600>, std::ratio<60>,
                std::ratio<1>, std::milli, std::micro, std::nano>;

template <class T>
inline constexpr bool kIsDuration = false;
template <std::signed_integral Count, class Period>
inline constexpr bool kIsDuration<std::chrono::duration<Count, Period>> =
    kUnitNumber<std::chrono::duration<Count, Period>> >= 0;

template <class T>
inline constexpr bool kIsInstant = false;
template <class Duration>
inline constexpr bool kIsInstant<std::chrono::sys_time<Duration>> = kIsDuration<Duration>;

template <class T>
inline constexpr bool kIsTimeOfDay = false;
template <class Duration>
inline constexpr bool kIsTimeOfDay<std::chrono::hh_mm_ss<Duration>> = kIsDuration<Duration>;

template <class Duration>
inline constexpr TimeUnit kUnitOf = static_cast<TimeUnit>(kUnitNumber<Duration>);

template <class T>
concept Months = std::same_as<T, std::chrono::months> || std::same_as<T, std::chrono::years>;

template <class T>
concept Logical =
    kIsDuration<T> || kIsInstant<T> || kIsTimeOfDay<T> || Months<T> ||
    std::same_as<T, std::chrono::year_month_day> || std::same_as<T, Decimal> || std::same_as<T, Interval>;

/// A time from its count of units, and the way back. Throws if the type, or `kind`, cannot hold it.
SPOTWELD_API Value time_of(const Type& type, std::int64_t count);
SPOTWELD_API std::int64_t count_of(const Value& time, ScalarKind kind);
SPOTWELD_API Value interval_of_months(std::int64_t months);
/// A vector in the least decimal type that holds all of `numbers`. Throws if there is none.
SPOTWELD_API Value decimals(const std::vector<Decimal>& numbers);

template <class Duration>
Duration duration_of(const Value& time) {
  using Count = typename Duration::rep;
  return Duration(static_cast<Count>(count_of(time, kind_of<Count>)));
}

}  // namespace detail

template <class T>
  requires detail::kIsDuration<T>
struct Codec<T> : FixedCodec<T> {
  static Type type() { return Type::duration(detail::kUnitOf<T>); }
  static Value encode(T span) { return detail::time_of(type(), span.count()); }
  static T decode(const Value& value) { return detail::duration_of<T>(value); }
};

/// It has no zone, but a timestamp that has one can be read as it. A date can be read as `sys_days`.
template <class T>
  requires detail::kIsInstant<T>
struct Codec<T> {
  static Type type() { return Type::timestamp(detail::kUnitOf<typename T::duration>); }
  static bool accepts(const Type& given) {
    return (given.is(LogicalKind::timestamp) || given.is(LogicalKind::date)) &&
           given.logical().unit == type().logical().unit;
  }
  static Value encode(T instant) { return detail::time_of(type(), instant.time_since_epoch().count()); }
  static T decode(const Value& value) { return T(detail::duration_of<typename T::duration>(value)); }
};

template <class T>
  requires detail::kIsTimeOfDay<T>
struct Codec<T> : FixedCodec<T> {
  static Type type() { return Type::time(detail::kUnitOf<typename T::precision>); }
  static Value encode(const T& time) { return detail::time_of(type(), time.to_duration().count()); }
  static T decode(const Value& value) { return T(detail::duration_of<typename T::precision>(value)); }
};

template <>
struct SPOTWELD_API Codec<std::chrono::year_month_day> {
  static Type type() { return Type::date(); }
  static bool accepts(const Type& type) { return type.is(LogicalKind::date); }
  static Value encode(std::chrono::year_month_day date);
  static std::chrono::year_month_day decode(const Value& value);
};

template <detail::Months T>
struct Codec<T> : FixedCodec<T> {
  static Type type() { return Type::interval(TimeUnit::microsecond); }
  static Value encode(T span) { return detail::interval_of_months(std::chrono::months(span).count()); }
};

}  // namespace spotweld
