#include "ir/ops/time/calendar.h"

#include <algorithm>
#include <array>
#include <string>

namespace spotweld::ir::ops {
namespace {

// Years begin in March here, so that a leap day comes last, and repeat in eras of 400.
constexpr std::int64_t kDaysBefore1970 = 719'468;
constexpr std::int64_t kMonthsInEra = 4'800;

// Within an era the numbers are small, and 32-bit divisions run in lanes.
Expr within_era(WideArithmetic& math, const Expr& x) { return math.name(cast(ScalarKind::u32, x)); }

// The days of an era before its month number `month`, which may be that after its last.
Expr days_before(WideArithmetic& math, const Expr& month) {
  const Expr year = math.name(month / 12);
  return math.name(year * 365 + year / 4 - year / 100 + year / 400 + ((month - year * 12) * 153 + 2) / 5);
}

}  // namespace

WideArithmetic::Division divide_floored(WideArithmetic& math, const Expr& x, std::int64_t divisor) {
  if (divisor == 1) return {x, integer(0)};
  const ScalarKind kind = x.type().scalar();
  const Expr sign = math.name(x >> (8 * size_of(kind) - 1));
  const Expr size = cast(kind == ScalarKind::i32 ? ScalarKind::u32 : ScalarKind::u64, x ^ sign);
  const Expr quotient = math.name(cast(kind, size / divisor) ^ sign);
  return {quotient, math.name(x - quotient * divisor)};
}

Expr add_months(WideArithmetic& math, const Expr& day, const Expr& months) {
  const auto [era, rest] = divide_floored(math, math.name(day + kDaysBefore1970), kDaysInEra);
  const Expr of_era = within_era(math, rest);
  const Expr year = math.name((of_era - of_era / 1'460 + of_era / 36'524 - of_era / (kDaysInEra - 1)) / 365);
  const Expr of_year = of_era - days_before(math, math.name(year * 12));
  const Expr month = math.name(year * 12 + (of_year * 5 + 2) / 153);
  const Expr of_month = of_era - days_before(math, month);

  const auto [eras_on, new_rest] =
      divide_floored(math, math.name(cast(ScalarKind::i64, month) + months), kMonthsInEra);
  const Expr new_month = within_era(math, new_rest);
  const Expr last = days_before(math, math.name(new_month + 1)) - 1;
  const Expr new_day = min(days_before(math, new_month) + of_month, last);
  return math.name((era + eras_on) * kDaysInEra + cast(ScalarKind::i64, new_day) - kDaysBefore1970);
}

// From Neri and Schneider, "Euclidean affine functions and their application to calendar algorithms".
CivilDate civil_date(WideArithmetic& math, const Expr& day) {
  const auto [era, rest] = divide_floored(math, day, kDaysInEra);
  const Expr quarters = math.name((within_era(math, rest) + kDaysBefore1970 % kDaysInEra) * 4 + 3);
  const Expr century = math.name(quarters / kDaysInEra);
  const Expr of_century = math.name((quarters - century * kDaysInEra) | 3);
  const Expr year = math.name(of_century / 1'461);
  const Expr of_year = math.name((of_century - year * 1'461) >> 2);
  const Expr scaled = math.name(of_year * 2'141 + 197'913);
  const Expr is_next_year = math.name(of_year >= 306);
  const Expr carry = math.name(cast(ScalarKind::u32, is_next_year));
  const Expr follows_leap_day = (if_else(year == 0, century, year) & 3) == 0;
  return {math.name((era + kDaysBefore1970 / kDaysInEra) * 400 +
                    cast(day.type().scalar(), century * 100 + year + carry)),
          math.name((scaled >> 16) - carry * 12), math.name((scaled & 0xFFFF) / 2'141 + 1),
          math.name(
              if_else(is_next_year, of_year - 305, of_year + 60 + cast(ScalarKind::u32, follows_leap_day)))};
}

Expr day_number(WideArithmetic& math, const Expr& year, const Expr& month, const Expr& day) {
  const Expr months = math.name(cast(ScalarKind::i64, year) * 12 + cast(ScalarKind::i64, month) - 3);
  const auto [era, rest] = divide_floored(math, months, kMonthsInEra);
  const Expr before = cast(ScalarKind::i64, days_before(math, within_era(math, rest)));
  return math.name(era * kDaysInEra + before + cast(ScalarKind::i64, day) - (kDaysBefore1970 + 1));
}

// The first of January 1970 was a Thursday.
Expr days_into_week(const Expr& day, int first_weekday) {
  return cast(ScalarKind::i64, cast(ScalarKind::u32, day % 7 + (11 - first_weekday)) % 7);
}

Expr leaps(const Expr& year) { return if_else(year % 100 == 0, year & 15, year & 3) == 0; }

Expr length_of_month(const Expr& year, const Expr& month) {
  const Expr of_february = cast(month.type().scalar(), leaps(year)) + 28;
  return if_else(month == 2, of_february, (month ^ (month >> 3)) | 30);
}

std::optional<std::int64_t> fixed_offset(std::string_view zone) {
  constexpr auto kUniversal =
      std::to_array<std::string_view>({"UTC", "utc", "Z", "GMT", "Etc/UTC", "Etc/GMT"});
  if (std::ranges::find(kUniversal, zone) != kUniversal.end()) return 0;
  if (!zone.starts_with('+') && !zone.starts_with('-')) return std::nullopt;
  std::string digits(zone.substr(1));
  std::erase(digits, ':');
  constexpr std::size_t kFullLength = 6;
  if (digits.empty() || digits.size() % 2 != 0 || digits.size() > kFullLength ||
      digits.find_first_not_of("0123456789") != std::string::npos)
    return std::nullopt;
  digits.resize(kFullLength, '0');
  const std::int64_t number = std::stoi(digits);
  return (number / 10'000 * 3'600 + number / 100 % 100 * 60 + number % 100) * (zone[0] == '-' ? -1 : 1);
}

}  // namespace spotweld::ir::ops
