#include "ir/ops/time/iso8601.h"

#include <chrono>
#include <cstdint>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "ir/core/logical_type.h"
#include "ir/ops/numbers/wide.h"
#include "ir/ops/time/calendar.h"

namespace spotweld::ir::ops {
namespace {

namespace chrono = std::chrono;

constexpr std::int64_t kSecond = 1'000'000'000;
constexpr std::int64_t kMinute = 60 * kSecond;
constexpr std::int64_t kHour = 60 * kMinute;
constexpr std::int64_t kDay = 24 * kHour;

// The standard library knows only the years near ours, so dates are moved there by whole eras.
constexpr std::int64_t kYearsInEra = 400;

std::int64_t nanoseconds_in(TimeUnit unit) { return ticks_in(unit, TimeUnit::nanosecond); }
Int128 floored(Int128 x, std::int64_t by) { return x / by - (x % by < 0 ? 1 : 0); }

std::string fraction_text(Int128 nanoseconds) {
  std::string digits = fmt::format(".{:09}", static_cast<std::int64_t>(nanoseconds));
  while (digits.ends_with("000")) digits.resize(digits.size() - 3);
  return nanoseconds == 0 ? "" : digits;
}

std::string date_text(Int128 days) {
  const Int128 era = floored(days, kDaysInEra);
  const chrono::year_month_day date(
      chrono::sys_days(chrono::days(static_cast<std::int64_t>(days - era * kDaysInEra))));
  const auto year = static_cast<std::int64_t>(static_cast<int>(date.year()) + era * kYearsInEra);
  return fmt::format("{}{:04}-{:02}-{:02}", year < 0 ? "-" : "", std::abs(year),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

std::string clock_text(Int128 nanoseconds) {
  const auto seconds = static_cast<std::int64_t>(nanoseconds / kSecond);
  return fmt::format("{:02}:{:02}:{:02}{}", seconds / 3'600, seconds / 60 % 60, seconds % 60,
                     fraction_text(nanoseconds % kSecond));
}

std::string span_text(std::int64_t months, std::int64_t days, Int128 nanoseconds) {
  std::string text = "P";
  if (months != 0) text += fmt::format("{}M", months);
  if (days != 0) text += fmt::format("{}D", days);
  if (nanoseconds == 0 && text.size() > 1) return text;
  const Int128 size = nanoseconds < 0 ? -nanoseconds : nanoseconds;
  return fmt::format("{}T{}{}{}S", text, nanoseconds < 0 ? "-" : "", size / kSecond,
                     fraction_text(size % kSecond));
}

/// Reads the parts of one time. After any fault, it gives zeros and `is_whole` is false.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool is_whole() const { return is_sound_ && rest_.empty(); }

  bool accept(char letter) {
    const bool found = rest_.starts_with(letter);
    if (found) rest_.remove_prefix(1);
    return found;
  }

  Int128 days() {
    const int sign = this->sign();
    const Int128 year = sign * digits(4, kMostYearDigits);
    const Int128 era = floored(year, kYearsInEra);
    expect(accept('-'));
    const chrono::month month(static_cast<unsigned>(digits(2, 2)));
    expect(accept('-'));
    const chrono::year_month_day date(chrono::year(static_cast<int>(year - era * kYearsInEra)), month,
                                      chrono::day(static_cast<unsigned>(digits(2, 2))));
    expect(date.ok());
    return date.ok() ? chrono::sys_days(date).time_since_epoch().count() + era * kDaysInEra : 0;
  }

  Int128 clock(int hours) {
    Int128 nanoseconds = below(hours) * kHour;
    expect(accept(':'));
    nanoseconds += below(60) * kMinute;
    if (accept(':')) {
      nanoseconds += below(60) * kSecond;
      nanoseconds += fraction();
    }
    expect(nanoseconds <= kDay);  // 24:00:00 is the day's end.
    return nanoseconds;
  }

  Int128 offset() {
    const std::optional<std::int64_t> seconds = fixed_offset(std::exchange(rest_, {}));
    expect(seconds.has_value());
    return Int128{seconds.value_or(0)} * kSecond;
  }

  struct Span {
    Int128 months = 0;
    Int128 days = 0;
    Int128 nanoseconds = 0;
  };

  Span span() {
    const int whole_sign = sign();
    expect(accept('P') && !rest_.empty());
    Span span;
    for (bool is_time = false; is_sound_ && !rest_.empty();) {
      is_time = is_time || accept('T');
      const int factor = whole_sign * sign();
      const Int128 count = factor * digits(1, kMostSpanDigits);
      const Int128 part = factor * fraction();
      const bool is_seconds = is_time && accept('S');
      expect(is_seconds || part == 0);
      if (is_seconds) {
        span.nanoseconds += count * kSecond + part;
      } else if (is_time) {
        span.nanoseconds += count * (accept('H') ? kHour : (expect(accept('M')), kMinute));
      } else if (const bool is_years = accept('Y'); is_years || accept('M')) {
        span.months += count * (is_years ? 12 : 1);
      } else {
        span.days += count * (accept('W') ? 7 : (expect(accept('D')), 1));
      }
      expect(std::max({span.months, -span.months, span.days, -span.days}) < power_of_ten(kMostSpanDigits));
      expect(std::max(span.nanoseconds, -span.nanoseconds) < power_of_ten(kMostSpanDigits) * kSecond);
    }
    return is_sound_ ? span : Span();
  }

 private:
  // Few enough that no sum of nanoseconds leaves 128 bits.
  static constexpr int kMostYearDigits = 21;
  static constexpr int kMostSpanDigits = 23;  // The longest duration[h] has so many, in seconds.

  void expect(bool holds) { is_sound_ = is_sound_ && holds; }
  int sign() { return accept('-') ? -1 : (accept('+'), 1); }
  [[nodiscard]] bool sees_digit() const { return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; }

  Int128 digits(int least, int most) {
    Int128 number = 0;
    int count = 0;
    for (; count < most && sees_digit(); ++count, rest_.remove_prefix(1))
      number = number * 10 + (rest_[0] - '0');
    expect(count >= least);
    return number;
  }

  Int128 below(int limit) {
    const Int128 number = digits(2, 2);
    expect(number < limit);
    return number;
  }

  Int128 fraction() {
    if (!accept('.')) return 0;
    const std::size_t before = rest_.size();
    const Int128 number = digits(1, 9);
    return number * power_of_ten(9 - static_cast<int>(before - rest_.size()));
  }

  std::string_view rest_;
  bool is_sound_ = true;
};

std::optional<Scalar> whole_units(Int128 count, std::int64_t per_unit, ScalarKind kind) {
  const Scalar units = convert(Scalar::of(static_cast<std::int64_t>(count / per_unit)), kind);
  return Int128{units.as<std::int64_t>()} * per_unit == count ? std::optional(units) : std::nullopt;
}

}  // namespace

std::string format_time(const Value& value, const Type& type) {
  const std::int64_t tick = nanoseconds_in(type.logical().unit);
  if (type.is(LogicalKind::interval)) {
    const Value::Fields& parts = value.fields();
    return span_text(parts[kMonths].integer(), parts[kDays].integer(),
                     Int128{parts[kTicks].integer()} * tick);
  }
  const Int128 nanoseconds = Int128{value.integer()} * tick;
  if (type.is(LogicalKind::time)) return clock_text(nanoseconds);
  if (type.is(LogicalKind::duration))
    return tick == kDay ? span_text(0, value.integer(), 0) : span_text(0, 0, nanoseconds);
  const Int128 days = floored(nanoseconds, kDay);
  if (tick == kDay && type.logical().zone.empty()) return date_text(days);
  return date_text(days) + "T" + clock_text(nanoseconds - days * kDay) +
         (type.logical().zone.empty() ? "" : "Z");
}

std::optional<Value> parse_time(std::string_view text, const Type& type) {
  const std::int64_t tick = nanoseconds_in(type.logical().unit);
  Scanner scanner(text);
  Int128 nanoseconds = 0;
  if (type.is(LogicalKind::time)) {
    // SQL has the time 24:00:00.
    nanoseconds = scanner.clock(25);
    if (nanoseconds > kDay) return std::nullopt;
  } else if (type.is(LogicalKind::date) || type.is(LogicalKind::timestamp)) {
    nanoseconds = scanner.days() * kDay;
    if (scanner.accept('T') || scanner.accept(' ')) nanoseconds += scanner.clock(24);
    if (!type.logical().zone.empty()) nanoseconds -= scanner.offset();
  } else {
    const Scanner::Span span = scanner.span();
    if (type.is(LogicalKind::interval)) {
      const auto months = whole_units(span.months, 1, ScalarKind::i32);
      const auto days = whole_units(span.days, 1, ScalarKind::i32);
      const auto ticks = whole_units(span.nanoseconds, tick, ScalarKind::i64);
      if (!scanner.is_whole() || !months || !days || !ticks) return std::nullopt;
      return Value::Fields{*months, *days, *ticks};
    }
    if (span.months != 0) return std::nullopt;
    nanoseconds = span.days * kDay + span.nanoseconds;
  }
  const std::optional<Scalar> ticks = whole_units(nanoseconds, tick, stored_kind(type));
  return scanner.is_whole() && ticks ? std::optional<Value>(*ticks) : std::nullopt;
}

}  // namespace spotweld::ir::ops
