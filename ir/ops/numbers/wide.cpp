#include "ir/ops/numbers/wide.h"

#include <cstdint>
#include <limits>

#include "ir/core/logical_type.h"
#include "ir/data/leaves.h"
#include "ir/data/value.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

constexpr std::int64_t kHalfWord = 0xFFFF'FFFF;
constexpr Int128 kMostWide = ~UInt128{0} >> 1U;

Expr low_of(const Expr& x) { return x[kLowWord]; }
Expr high_of(const Expr& x) { return x[kHighWord]; }
Expr unsigned_high_of(const Expr& x) { return cast(u64, x[kHighWord]); }

}  // namespace

Int128 power_of_ten(int exponent) {
  Int128 power = 1;
  for (int i = 0; i < exponent; ++i) power *= 10;
  return power;
}

Int128 to_int128(const Value& stored) {
  if (stored.is_scalar()) return stored.integer();
  const UInt128 high = stored.fields()[kHighWord].scalar().bits;
  return static_cast<Int128>(high << 64U | stored.fields()[kLowWord].scalar().bits);
}

Value from_int128(Int128 number, bool is_wide) {
  if (!is_wide) return Scalar::of(static_cast<std::int64_t>(number));
  return Value::Fields{Scalar::of(static_cast<std::uint64_t>(number)),
                       Scalar::of(static_cast<std::int64_t>(number >> 64U))};
}

Expr WideArithmetic::words(const Expr& low, const Expr& high) { return name(tuple({low, cast(i64, high)})); }

Expr WideArithmetic::number(Int128 value, bool wide) {
  return name(literals(from_int128(value, wide), wide ? stored_type(Type::i128()) : Type(i64)));
}

Expr WideArithmetic::resized(const Expr& x, bool wide) {
  if (is_wide(x)) return wide ? x : name(cast(i64, low_of(x)));
  if (!wide) return name(cast(i64, x));
  return words(cast(u64, x), is_signed(x.type().scalar()) ? cast(i64, x) >> 63 : integer(0));
}

Expr WideArithmetic::add(const Expr& x, const Expr& y) {
  if (!is_wide(x)) return name(x + y);
  const Expr low = name(low_of(x) + low_of(y));
  return words(low, high_of(x) + high_of(y) + cast(i64, low < low_of(x)));
}

Expr WideArithmetic::subtract(const Expr& x, const Expr& y) {
  if (!is_wide(x)) return name(x - y);
  return words(low_of(x) - low_of(y), high_of(x) - high_of(y) - cast(i64, low_of(x) < low_of(y)));
}

// By halves of words, since vectors have no multiplication that gives a high word.
Expr WideArithmetic::multiply(const Expr& x, const Expr& y) {
  if (!is_wide(x)) return name(x * y);
  const auto part = [](const Expr& z, bool is_upper) {
    return is_upper ? low_of(z) >> 32 : low_of(z) & kHalfWord;
  };
  const Expr first = name(part(x, true) * part(y, false) + ((part(x, false) * part(y, false)) >> 32));
  const Expr second = name(part(x, false) * part(y, true) + (first & kHalfWord));
  const Expr carried = part(x, true) * part(y, true) + (first >> 32) + (second >> 32);
  return words(low_of(x) * low_of(y),
               carried + low_of(x) * unsigned_high_of(y) + unsigned_high_of(x) * low_of(y));
}

Expr WideArithmetic::negate(const Expr& x) { return subtract(number(0, is_wide(x)), x); }

Expr WideArithmetic::negate_if(const Expr& condition, const Expr& x) {
  return name(if_else(condition, negate(x), x));
}

// Each round divides as floats, a little short, which settles 48 bits of the quotient.
WideArithmetic::Division WideArithmetic::divide_magnitudes(const Expr& x, const Expr& y) {
  if (!is_wide(x)) {
    const Expr quotient = name(cast(i64, cast(u64, x) / cast(u64, y)));
    return {quotient, name(x - quotient * y)};
  }
  const Expr reciprocal = name(literal(1 - 0x1p-49) / unsigned_estimate(y));
  Division division{number(0, true), x};
  const auto take = [&](const Expr& part) {
    division = {add(division.quotient, part), subtract(division.remainder, multiply(part, y))};
  };
  for (int round = 0; round < 3; ++round)
    take(
        from_unsigned_float(name(unary(UnaryOp::floor, unsigned_estimate(division.remainder) * reciprocal))));
  const Expr is_done = is_less_unsigned(division.remainder, y);
  return {name(if_else(is_done, division.quotient, add(division.quotient, number(1, true)))),
          name(if_else(is_done, division.remainder, subtract(division.remainder, y)))};
}

Expr WideArithmetic::is_negative(const Expr& x) { return name((is_wide(x) ? high_of(x) : x) < 0); }

Expr WideArithmetic::is_zero(const Expr& x) {
  return name((is_wide(x) ? low_of(x) | unsigned_high_of(x) : x) == 0);
}

Expr WideArithmetic::is_less_unsigned(const Expr& x, const Expr& y) {
  return name((unsigned_high_of(x) < unsigned_high_of(y)) |
              ((high_of(x) == high_of(y)) & (low_of(x) < low_of(y))));
}

Expr WideArithmetic::compare(BinaryOp op, const Expr& x, const Expr& y) {
  if (!is_wide(x)) return name(binary(op, x, y));
  return name(if_else(high_of(x) == high_of(y), binary(op, low_of(x), low_of(y)),
                      binary(op, high_of(x), high_of(y))));
}

Expr WideArithmetic::compare_scaled(BinaryOp op, const Expr& coarse, Int128 factor, const Expr& fine) {
  if (factor == 1) return compare(op, coarse, fine);
  const bool wide = is_wide(coarse);
  const Int128 most = wide ? kMostWide : std::numeric_limits<std::int64_t>::max();
  const Expr scaled = compare(op, multiply(coarse, number(factor, wide)), fine);
  return name(if_else(is_within(coarse, most / factor), scaled, compare(op, coarse, number(0, wide))));
}

Expr WideArithmetic::is_within(const Expr& x, Int128 limit) {
  if (is_wide(x)) {
    const auto span = static_cast<Int128>(2 * static_cast<UInt128>(limit) + 1);
    return is_less_unsigned(add(x, number(limit, true)), number(span, true));
  }
  if (limit > std::numeric_limits<std::int64_t>::max()) return literal(true);
  return name(cast(u64, x + number(limit, false)) <= literal(static_cast<std::uint64_t>(2 * limit)));
}

Expr WideArithmetic::fits_narrow(const Expr& x) { return name(high_of(x) == cast(i64, low_of(x)) >> 63); }

Expr WideArithmetic::unsigned_estimate(const Expr& x) {
  return name(cast(f64, unsigned_high_of(x)) * literal(0x1p64) + cast(f64, low_of(x)));
}

Expr WideArithmetic::estimate(const Expr& x) {
  if (!is_wide(x)) return name(cast(f64, x));
  const Expr size = unsigned_estimate(magnitude(x));
  return name(if_else(is_negative(x), unary(UnaryOp::negate, size), size));
}

Expr WideArithmetic::from_unsigned_float(const Expr& whole) {
  const Expr high = name(unary(UnaryOp::floor, whole * literal(0x1p-64)));
  return words(cast(u64, whole - high * literal(0x1p64)), cast(u64, high));
}

Expr WideArithmetic::from_float(const Expr& whole, bool wide) {
  if (!wide) return name(cast(i64, whole));
  return negate_if(name(whole < 0), from_unsigned_float(name(unary(UnaryOp::abs, whole))));
}

// Knuth's two-sum.
WideArithmetic::Pair WideArithmetic::exact_sum(const Expr& x, const Expr& y) {
  const Expr sum = name(x + y);
  const Expr of_y = name(sum - x);
  return {sum, name((x - (sum - of_y)) + (y - of_y))};
}

// Dekker's product, which needs no fused multiply-add.
WideArithmetic::Pair WideArithmetic::exact_product(const Expr& x, const Expr& y) {
  const auto split = [&](const Expr& z) {
    const Expr spread = name(z * literal(0x1p27 + 1));
    const Expr high = name(spread - (spread - z));
    return Pair{high, name(z - high)};
  };
  const Pair first = split(x);
  const Pair second = split(y);
  const Expr product = name(x * y);
  const Expr error = first.high * second.high - product + first.high * second.low + first.low * second.high;
  return {product, name(error + first.low * second.low)};
}

WideArithmetic::Pair WideArithmetic::to_pair(const Expr& x) {
  const auto scaled = [&](const Expr& half, double scale) { return name(cast(f64, half) * literal(scale)); };
  if (!is_wide(x)) return exact_sum(scaled(cast(i32, x >> 32), 0x1p32), scaled(cast(u32, x), 1));
  const Pair top =
      exact_sum(scaled(cast(i32, high_of(x) >> 32), 0x1p96), scaled(cast(u32, high_of(x)), 0x1p64));
  const Pair more = exact_sum(top.high, scaled(cast(u32, low_of(x) >> 32), 0x1p32));
  const Pair all = exact_sum(more.high, scaled(cast(u32, low_of(x)), 1));
  return {all.high, name(top.low + more.low + all.low)};
}

Expr WideArithmetic::ratio(const Expr& x, const Expr& count, int scale) {
  const Int128 power = power_of_ten(scale);
  const auto rounded = static_cast<double>(power);
  const Pair dividend = to_pair(x);
  const Pair divisor = exact_product(count, literal(rounded));
  const Expr divisor_low =
      divisor.low + count * literal(static_cast<double>(power - static_cast<Int128>(rounded)));
  const Expr guess = name(dividend.high / divisor.high);
  const Pair back = exact_product(guess, divisor.high);
  const Expr rest = dividend.high - back.high - back.low + dividend.low - guess * divisor_low;
  return name(guess + rest / divisor.high);
}

}  // namespace spotweld::ir::ops
