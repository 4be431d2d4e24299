// A decimal or an integer as its *units*: the number times 10^scale, which is narrow or wide as in wide.h.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ir/ops/numbers/attempt.h"

namespace spotweld::ir::ops {

/// Those of a decimal, or the least that hold an integer type. An i128 has 39.
struct DigitCounts {
  int precision = 0;
  int scale = 0;

  [[nodiscard]] int whole() const { return precision - scale; }
};

DigitCounts digits_of(const Type& type);
bool is_stored_wide(const Type& type);

Expr units_of(WideArithmetic& math, const Expr& x, bool wide);
/// `units` as a `type`. They must fit a decimal, and are required to fit an integer.
Expr labelled(Attempt& attempt, const Expr& units, const Type& type);
void require_digits(Attempt& attempt, const Expr& units, int digits);

// clang-format off
/// Which neighbour a number goes to. `nearest` takes a half away from zero.
enum class RoundTo : std::uint8_t {
  nearest, half_even, truncate, ceiling, floor, away, half_down, half_up, half_toward_zero, half_odd,
};
// clang-format on
/// An operation's choice of those.
inline constexpr std::string_view kRoundingModes =
    "half_away|half_even|truncate|ceil|floor|away|half_down|half_up|half_toward_zero|half_odd";

/// What is known of a number that lies at or past a whole one, counting from zero. Each is a bool atom.
struct Remainder {
  Expr is_negative;
  Expr follows_odd;
  Expr is_zero;
  Expr reaches_half;
  Expr passes_half;

  [[nodiscard]] Expr goes_away_from_zero(RoundTo mode) const;
};

/// `units / divisor`, where the divisor is positive.
Expr divide_rounded(Attempt& attempt, const Expr& units, const Expr& divisor, RoundTo mode);

/// `careful` is the product of two exact atoms as a `type`, or null, whose scale is the sum of theirs. Where
/// that is wide, this takes a quick path for small operands.
Expr with_quick_product(const Expr& left, const Expr& right, const Type& type, const Expr& careful);

/// One of a few constants, at an i64 `index`.
Expr pick_number(WideArithmetic& math, const std::vector<Int128>& numbers, const Expr& index, bool wide);

}  // namespace spotweld::ir::ops
