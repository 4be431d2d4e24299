#include "ir/core/logical_type.h"

#include <algorithm>
#include <array>
#include <vector>

#include <fmt/format.h>

#include "ir/core/enum_names.h"
#include "ir/core/spelling.h"

namespace spotweld::ir {
namespace {

constexpr auto kKindNames =
    std::to_array<std::string_view>({"i128", "f16", "decimal", "date", "time", "timestamp", "duration",
                                     "interval", "enum", "uuid", "unsupported"});
constexpr auto kUnitNames = std::to_array<std::string_view>({"D", "h", "m", "s", "ms", "us", "ns"});
constexpr auto kNanoseconds = std::to_array<std::int64_t>(
    {86'400'000'000'000, 3'600'000'000'000, 60'000'000'000, 1'000'000'000, 1'000'000, 1'000, 1});

}  // namespace

std::string_view name_of(LogicalKind kind) { return kKindNames.at(static_cast<std::size_t>(kind)); }
std::string_view name_of(TimeUnit unit) { return kUnitNames.at(static_cast<std::size_t>(unit)); }

std::optional<LogicalKind> find_logical_kind(std::string_view name) {
  return find_in<LogicalKind>(kKindNames, name);
}

std::optional<TimeUnit> find_time_unit(std::string_view name) { return find_in<TimeUnit>(kUnitNames, name); }

std::int64_t ticks_in(TimeUnit coarse, TimeUnit fine) {
  return kNanoseconds.at(static_cast<std::size_t>(coarse)) / kNanoseconds.at(static_cast<std::size_t>(fine));
}

Type storage_of(const LogicalType& logical) {
  using enum ScalarKind;
  // clang-format off
  switch (logical.kind) {
    case LogicalKind::f16: return u16;
    case LogicalKind::date: case LogicalKind::category: return i32;
    case LogicalKind::time: return logical.unit <= TimeUnit::millisecond ? i32 : i64;
    case LogicalKind::timestamp: case LogicalKind::duration: return i64;
    case LogicalKind::interval: return Type::structure({i32, i32, i64});
    case LogicalKind::uuid: return Type::structure({u64, u64});
    case LogicalKind::unsupported: return Type::structure({});
    case LogicalKind::decimal: if (logical.precision <= kMostNarrowDigits) return i64; break;
    case LogicalKind::i128: break;
  }
  // clang-format on
  return Type::structure({u64, i64});
}

std::string logical_to_text(const Type& type) {
  const LogicalType& logical = type.logical();
  std::vector<std::string> parameters;
  if (type.is(LogicalKind::decimal))
    parameters = {std::to_string(logical.precision), std::to_string(logical.scale)};
  if (is_temporal(type) && !type.is(LogicalKind::date)) parameters.emplace_back(name_of(logical.unit));
  if (!logical.zone.empty()) parameters.push_back(text::quote(logical.zone));
  if (type.is(LogicalKind::unsupported)) parameters.push_back(text::quote(logical.cause));
  const bool is_category = type.is(LogicalKind::category);
  if (is_category && !type.category_values().is_string())
    parameters.push_back(type.category_values().to_string());
  for (const std::string& category : logical.categories) parameters.push_back(text::quote(category));
  if (parameters.empty() && !is_category) return std::string(name_of(logical.kind));
  return fmt::format("{}[{}]", name_of(logical.kind), fmt::join(parameters, ", "));
}

bool is_temporal(const Type& type) {
  return type.is_logical() && type.logical().kind >= LogicalKind::date &&
         type.logical().kind <= LogicalKind::interval;
}

}  // namespace spotweld::ir
