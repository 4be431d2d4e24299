#include "bindings/duckdb/storage.h"

#include <limits>

#include "ir/core/build.h"
#include "ir/core/logical_type.h"
#include "ir/ops/scalar/conversion.h"
#include "runtime/io/arrow/field.h"

namespace spotweld::duckdb {
namespace {

using namespace ir;
using enum ScalarKind;

// DuckDB keeps a UUID as a HUGEINT with the top bit flipped, so that signed order is the order of its digits.
constexpr std::uint64_t kTopBit = std::uint64_t{1} << 63U;

bool has_infinities(const Type& type) {
  return type.is(LogicalKind::date) || type.is(LogicalKind::timestamp);
}

// The greatest integer stands for infinity, and its negation for -infinity.
Expr is_finite(const Expr& ticks) {
  const std::int64_t infinity = ticks.type() == i32 ? std::numeric_limits<std::int32_t>::max()
                                                    : std::numeric_limits<std::int64_t>::max();
  return (ticks > -infinity) & (ticks < infinity);
}

// DuckDB works on timestamps of longer units as microseconds, from 290309-12-22 BC on.
Expr is_in_sql_range(const Expr& value) {
  constexpr std::int64_t kEarliest = -9'223'372'022'400'000'000;
  constexpr std::int64_t kLatest = std::numeric_limits<std::int64_t>::max() - 1;
  const Type& type = value.type();
  if (!has_infinities(type)) return ops::is_well_formed(value);
  const Expr ticks = as_stored(value);
  if (type.is(LogicalKind::date) || type.logical().unit == TimeUnit::nanosecond) return is_finite(ticks);
  const std::int64_t microseconds = ticks_in(type.logical().unit, TimeUnit::microsecond);
  return (ticks >= kEarliest / microseconds) & (ticks <= kLatest / microseconds);
}

}  // namespace

std::string carrier_format(const Type& type) {
  const Type stored = stored_type(type);
  return stored.is_scalar()               ? arrow::format_of(stored.scalar())
         : type.is(LogicalKind::interval) ? "tin"
                                          : "d:38,0";
}

Expr from_carrier(const std::string& place, const Expr& carrier, const Type& type) {
  const Expr stored = as_stored(carrier);
  if (type.is(LogicalKind::uuid))
    return as(type, tuple({cast(u64, stored[kHighWord]) ^ literal(kTopBit), stored[kLowWord]}));
  if (!has_infinities(type))
    return as(type, stored.type().is_scalar() ? cast(stored_type(type).scalar(), stored) : stored);
  const Failure infinite{ErrorCode::invalid_value, place,
                         "infinity has no equal in " + type.to_string() +
                             "\n  hint: CASE WHEN isfinite(x) THEN x END gives NULL in its place"};
  return as(type, require(is_finite(stored), stored, infinite));
}

Expr to_carrier(const std::string& place, const Expr& value) {
  const Type& type = value.type();
  const Type carrier = arrow::leaf_type(arrow::field_of_format(carrier_format(type)), place);
  const Expr stored = as_stored(value);
  if (type.is(LogicalKind::uuid))
    return as(carrier, tuple({stored[1], cast(i64, stored[0] ^ literal(kTopBit))}));
  const Failure outside{ErrorCode::overflow, place, "a result is outside SQL's range of " + type.to_string()};
  return as(carrier, require(is_in_sql_range(value), stored, outside));
}

}  // namespace spotweld::duckdb
