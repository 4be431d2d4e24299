// Time zones, as IR. A zone's transitions come from the system's database, and are data that programs read.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "ir/ops/numbers/wide.h"

namespace spotweld::ir::ops {

/// Operands are i64 atoms that count seconds since 1970. An offset is the i64 seconds ahead of UTC.
class TimeZone {
 public:
  /// Takes a name in the IANA database or an offset such as "+01:00". No name means UTC. Throws if there is
  /// no such zone.
  explicit TimeZone(const std::string& name);

  [[nodiscard]] bool is_fixed() const { return transitions_ == nullptr; }
  [[nodiscard]] bool is_utc() const { return is_fixed() && fixed_ == 0; }

  Expr offset_at(WideArithmetic& math, const Expr& instant) const;
  Expr is_dst_at(WideArithmetic& math, const Expr& instant) const;
  /// At a reading of the zone's clocks. As in SQL, a reading that occurs twice is the later instant, and one
  /// that is skipped has the offset from before the gap.
  Expr offset_of_local(WideArithmetic& math, const Expr& reading) const;

 private:
  struct Transitions;

  std::int64_t fixed_ = 0;
  std::shared_ptr<const Transitions> transitions_;
};

}  // namespace spotweld::ir::ops
