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
  const Expr sign = math.name(x >> 63);
  const Expr quotient = math.name(cast(ScalarKind::i64, cast(ScalarKind::u64, x ^ sign) / divisor) ^ sign);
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
