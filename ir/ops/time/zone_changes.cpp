// Giving a timestamp a zone, another one, or none.

#include <algorithm>
#include <string>
#include <string_view>

#include "ir/ops/basic/arguments.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/time/times.h"
#include "ir/ops/time/wall_clock.h"
#include "ir/ops/time/zones.h"

namespace spotweld::ir::ops {
namespace {

Expr with_zone(std::string_view operation, const Call& a, bool has_zone) {
  const Type& type = a[0].type().non_null();
  expect_clock(operation, type, true);
  if (type.logical().zone.empty() == has_zone) {
    type_error(operation, type.to_string() + (has_zone ? " has no zone\n  hint: assume_timezone gives it one"
                                                       : " has a zone\n  hint: convert_timezone changes it"));
  }
  const std::string zone = a.optional(1) ? expect_constant_text(operation, "the zone", a[1]) : "";
  if (a.optional(1) && zone.empty())
    throw Error(ErrorCode::invalid_value, std::string(operation), "the zone's name is empty");
  static_cast<void>(TimeZone(zone));
  const TimeUnit unit =
      type.is(LogicalKind::date) ? TimeUnit::microsecond : std::max(type.logical().unit, TimeUnit::second);
  return propagate_nulls({a[0]}, [&](const Exprs& one) {
    Attempt attempt;
    return attempt.finish(operation, convert_time(attempt, one[0], Type::timestamp(unit, zone)).value());
  });
}

}  // namespace

void declare_zone_changes(Operations& operations) {
  operations.add("assume_timezone(t, zone)",
                 "The instant at which a zone's clocks show `t`, which has no zone",
                 [](const Call& a) { return with_zone("assume_timezone", a, false); });
  operations.add("convert_timezone(t, zone)", "The same instant, in another zone",
                 [](const Call& a) { return with_zone("convert_timezone", a, true); });
  operations.add("local_timestamp(t)", "What the clocks of its zone show at `t`, with no zone",
                 [](const Call& a) { return with_zone("local_timestamp", a, true); });
}

}  // namespace spotweld::ir::ops
