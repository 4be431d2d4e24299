#include "ir/ops/time/zones.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <cctz/time_zone.h>

#include "ir/ops/basic/arguments.h"
#include "ir/ops/time/calendar.h"

namespace spotweld::ir::ops {
namespace {
namespace zones {

using Instant = cctz::time_point<cctz::seconds>;

/// No offset is as large.
constexpr std::int64_t kSlack = kSecondsInDay;
constexpr std::int64_t kSecondsInEra = kDaysInEra * kSecondsInDay;
/// A bucket spans 48 days.
constexpr int kBucketBits = 22;
constexpr std::int64_t kYear1600 = -11'676'096'000;
/// A zone that still changes after this does so each year for ever, and CCTZ lists 400 of those years.
constexpr std::int64_t kYear2300 = 10'413'792'000;

// CCTZ would take a path too.
cctz::time_zone load(const std::string& name) {
  const auto is_allowed = [](char one) {
    return ((one | ' ') >= 'a' && (one | ' ') <= 'z') || (one >= '0' && one <= '9') || one == '/' ||
           one == '_' || one == '+' || one == '-';
  };
  cctz::time_zone zone;
  if (name[0] != '/' && name != "localtime" && std::ranges::all_of(name, is_allowed) &&
      cctz::load_time_zone(name, &zone))
    return zone;
  throw Error(ErrorCode::invalid_value, "time zone",
              "there is no zone '" + name +
                  "'\n  hint: give a name such as Europe/Paris, which needs the package tzdata, or an offset "
                  "such as +01:00");
}

/// The spans of time in which a zone has one offset.
struct Periods {
  explicit Periods(const cctz::time_zone& zone) {
    cctz::time_zone::civil_transition next;
    for (Instant at{cctz::seconds(kYear1600)};; at = zone.lookup(next.to).trans) {
      const cctz::time_zone::absolute_lookup found = zone.lookup(at);
      starts.push_back(at.time_since_epoch().count());
      local_starts.push_back(starts.back() + found.offset);
      offsets.push_back(found.offset);
      are_dst.push_back(found.is_dst ? 1 : 0);
      if (!zone.next_transition(at, &next)) break;
    }
  }

  [[nodiscard]] std::int32_t at(std::int64_t instant) const {
    return static_cast<std::int32_t>(std::ranges::upper_bound(starts, instant) - starts.begin()) - 1;
  }

  std::vector<std::int64_t> starts;
  std::vector<std::int64_t> local_starts;
  std::vector<std::int32_t> offsets;
  std::vector<std::int32_t> are_dst;
};

Expr ended(std::vector<std::int64_t> starts) {
  starts.push_back(INT64_MAX);
  return input_of(std::move(starts));
}

}  // namespace zones
}  // namespace

// A time's bucket gives a period that is no later than its own, and a fixed number of steps then reach that.
struct TimeZone::Transitions {
  explicit Transitions(const zones::Periods& periods)
      : first(periods.starts[1] - 2 * zones::kSlack),
        last(periods.starts.back() + 2 * zones::kSlack),
        starts(zones::ended(periods.starts)),
        local_starts(zones::ended(periods.local_starts)),
        offsets(input_of(periods.offsets)),
        are_dst(input_of(periods.are_dst)),
        buckets(starts) {
    constexpr std::int64_t kWidth = std::int64_t{1} << zones::kBucketBits;
    std::vector<std::int32_t> earliest;
    for (std::int64_t start = first; start <= last; start += kWidth) {
      earliest.push_back(periods.at(start - zones::kSlack));
      steps = std::max(steps, periods.at(start + kWidth + zones::kSlack) - earliest.back());
    }
    buckets = input_of(std::move(earliest));
  }

  Expr period_of(WideArithmetic& math, const Expr& time, const Expr& bounds) const {
    Expr tabled = time;
    if (last > zones::kYear2300) {
      const Expr in_era = cast(ScalarKind::u64, time - last) % zones::kSecondsInEra;
      tabled = if_else(time < last, time, cast(ScalarKind::i64, in_era) + (last - zones::kSecondsInEra));
    }
    tabled = math.name(min(max(tabled, first), last));
    Expr period = math.name(cast(ScalarKind::i64, lookup(buckets, (tabled - first) >> zones::kBucketBits)));
    for (int step = 0; step < steps; ++step)
      period = math.name(period + one_if(tabled >= lookup(bounds, period + 1)));
    return period;
  }

  std::int64_t first;
  std::int64_t last;
  Expr starts;
  Expr local_starts;
  Expr offsets;
  Expr are_dst;
  Expr buckets;
  int steps = 0;
};

TimeZone::TimeZone(const std::string& name) {
  if (const std::optional<std::int64_t> offset = name.empty() ? 0 : fixed_offset(name)) {
    fixed_ = *offset;
    return;
  }
  // So that all uses of a zone in a graph read the same inputs.
  thread_local std::map<std::string, std::shared_ptr<const Transitions>> kept;
  if (const auto found = kept.find(name); found != kept.end()) {
    transitions_ = found->second;
  } else if (const zones::Periods periods(zones::load(name)); periods.starts.size() == 1) {
    fixed_ = periods.offsets[0];
  } else {
    transitions_ = kept[name] = std::make_shared<const Transitions>(periods);
  }
}

Expr TimeZone::offset_at(WideArithmetic& math, const Expr& instant) const {
  if (is_fixed()) return integer(fixed_);
  const Expr period = transitions_->period_of(math, instant, transitions_->starts);
  return math.name(cast(ScalarKind::i64, lookup(transitions_->offsets, period)));
}

Expr TimeZone::is_dst_at(WideArithmetic& math, const Expr& instant) const {
  if (is_fixed()) return literal(false);
  const Expr period = transitions_->period_of(math, instant, transitions_->starts);
  return math.name(lookup(transitions_->are_dst, period) != 0);
}

Expr TimeZone::offset_of_local(WideArithmetic& math, const Expr& reading) const {
  if (is_fixed()) return integer(fixed_);
  const Expr period = transitions_->period_of(math, reading, transitions_->local_starts);
  return math.name(cast(ScalarKind::i64, lookup(transitions_->offsets, period)));
}

}  // namespace spotweld::ir::ops
