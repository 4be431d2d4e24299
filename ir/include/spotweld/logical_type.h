#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace spotweld {

/// From the longest to the shortest. Their names in IR text are D, h, m, s, ms, us and ns.
enum class TimeUnit : std::uint8_t { day, hour, minute, second, millisecond, microsecond, nanosecond };

/// The meanings that a stored number, or a struct of them, can have. docs/types.md has their rules.
enum class LogicalKind : std::uint8_t {
  i128,         ///< Stored as {u64, i64}, with the low word first.
  f16,          ///< IEEE's half precision, as the bits of a u16.
  decimal,      ///< The number times 10^scale: an i64 up to 18 digits, and otherwise stored as an i128 is.
  date,         ///< An i32 of days since 1970-01-01.
  time,         ///< Units since midnight: an i32 for s and ms, and otherwise an i64.
  timestamp,    ///< An i64 of units since 1970-01-01T00:00, which with a zone is in UTC.
  duration,     ///< An i64 of units.
  interval,     ///< {i32 months, i32 days, i64 units}.
  category,     ///< An i32 position among ordered categories.
  uuid,         ///< {u64, u64}, with the first digits first.
  unsupported,  ///< A column that cannot be read. It is stored as {}, and is an error wherever it is used.
};

/// The parameters of a logical type. Each kind leaves those of the others as they start.
struct LogicalType {
  LogicalKind kind = LogicalKind::i128;
  TimeUnit unit = TimeUnit::day;
  int precision = 0;
  int scale = 0;
  std::string zone;                     ///< Empty for a timestamp that has none.
  std::vector<std::string> categories;  ///< In their order, each as text.
  std::string cause;                    ///< Of an unsupported column: its name, a colon, and why.

  bool operator==(const LogicalType&) const = default;
};

}  // namespace spotweld
