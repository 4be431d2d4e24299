#pragma once

// NumPy's datetime64 and timedelta64, which are an i64 count of some step of time.

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>

#include <spotweld/type.h>

namespace spotweld::io {

/// The count that stands for NaT, "not a time".
inline constexpr std::int64_t kNotATime = std::numeric_limits<std::int64_t>::min();

/// A dtype such as datetime64[10s].
struct TimeDtype {
  bool is_duration = false;
  std::string unit = "generic";
  std::int64_t step = 1;

  /// That of a timestamp or a duration.
  static TimeDtype of(const Type& type);

  [[nodiscard]] std::string name() const;
  /// A timestamp or a duration, in the nearest unit that the IR has. Nothing for a unit that NumPy lacks, and
  /// for durations of months or years, which have no fixed length.
  [[nodiscard]] std::optional<Type> type() const;
  /// Whether the counts are those of `type` as they stand.
  [[nodiscard]] bool is_native() const;
  /// Turns counts into those of `type`, and leaves NaT. Throws, in the name of `file`, if one has no equal.
  void rescale(const std::string& file, std::span<std::int64_t> counts) const;
};

}  // namespace spotweld::io
