#include "runtime/io/numpy/numpy_times.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <string_view>

#include <fmt/core.h>

#include "ir/core/logical_type.h"
#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

__extension__ using Int128 = __int128;

/// A unit of NumPy's that the IR lacks. It is `factor / divisor` of `nearest`, or else `factor` months.
struct ForeignUnit {
  std::string_view name;
  TimeUnit nearest;
  std::int64_t factor = 1;
  std::int64_t divisor = 1;
  bool counts_months = false;
};

constexpr auto kForeignUnits = std::to_array<ForeignUnit>({
    {"Y", TimeUnit::day, 12, 1, true},
    {"M", TimeUnit::day, 1, 1, true},
    {"W", TimeUnit::day, 7},
    {"μs", TimeUnit::microsecond},
    {"ps", TimeUnit::nanosecond, 1, 1'000},
    {"fs", TimeUnit::nanosecond, 1, 1'000'000},
    {"as", TimeUnit::nanosecond, 1, 1'000'000'000},
    {"generic", TimeUnit::day},
});

std::optional<ForeignUnit> find_unit(std::string_view name) {
  if (const std::optional<TimeUnit> own = ir::find_time_unit(name)) return ForeignUnit{name, *own};
  const auto* found = std::ranges::find(kForeignUnits, name, &ForeignUnit::name);
  return found == kForeignUnits.end() ? std::nullopt : std::optional(*found);
}

// Both count from the start of 1970. The calendar repeats after an era, and std::chrono knows only a few.
Int128 first_day_of(Int128 month) {
  constexpr std::int64_t kMonthsInEra = 4'800;
  constexpr std::int64_t kDaysInEra = 146'097;
  const std::chrono::year_month_day first =
      std::chrono::year(1970) / 1 / 1 + std::chrono::months(static_cast<int>(month % kMonthsInEra));
  return std::chrono::sys_days(first).time_since_epoch().count() + month / kMonthsInEra * kDaysInEra;
}

}  // namespace

TimeDtype TimeDtype::of(const Type& type) {
  return {type.is(LogicalKind::duration), std::string(ir::name_of(type.logical().unit))};
}

std::string TimeDtype::name() const {
  const std::string kind = is_duration ? "timedelta64" : "datetime64";
  return unit == "generic" ? kind
                           : fmt::format("{}[{}{}]", kind, step == 1 ? "" : std::to_string(step), unit);
}

std::optional<Type> TimeDtype::type() const {
  const std::optional<ForeignUnit> found = find_unit(unit);
  if (!found || step < 1 || (is_duration && found->counts_months)) return std::nullopt;
  return is_duration ? Type::duration(found->nearest) : Type::timestamp(found->nearest);
}

bool TimeDtype::is_native() const { return step == 1 && (unit == "μs" || ir::find_time_unit(unit)); }

void TimeDtype::rescale(const std::string& file, std::span<std::int64_t> counts) const {
  const ForeignUnit from = find_unit(unit).value();
  const bool has_unit = unit != "generic";
  for (std::int64_t& count : counts) {
    if (count == kNotATime) continue;
    if (!has_unit) fail(file, fmt::format("these {} have no unit", name()), ErrorCode::type_mismatch);
    const Int128 scaled = Int128{count} * step * from.factor;
    const Int128 nearest = from.counts_months ? first_day_of(scaled) : scaled / from.divisor;
    if (scaled % from.divisor != 0 || nearest <= kNotATime ||
        nearest > std::numeric_limits<std::int64_t>::max()) {
      fail(file, fmt::format("the {} {} has no equal in {}", name(), count, type().value().to_string()),
           ErrorCode::overflow);
    }
    count = static_cast<std::int64_t>(nearest);
  }
}

}  // namespace spotweld::io
