// Integers of 128 bits, written as pairs of words so that they run in lanes and on every back end.
#pragma once

#include "ir/core/build.h"

namespace spotweld::ir::ops {

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

/// Up to 10^38.
Int128 power_of_ten(int exponent);

/// Of an i64, or of the {u64, i64} that stores an i128.
Int128 to_int128(const Value& stored);
Value from_int128(Int128 number, bool is_wide);

/// Writes arithmetic on signed integers that are *narrow*, an i64, or *wide*, a {u64, i64}. The operands of
/// one call have one width, and results wrap in it. Operands must be atoms, as every result is.
class WideArithmetic {
 public:
  struct Division {
    Expr quotient;
    Expr remainder;
  };

  /// A number as the unevaluated sum of two f64s.
  struct Pair {
    Expr high;
    Expr low;
  };

  static bool is_wide(const Expr& x) { return !x.type().is_scalar(); }

  Expr name(const Expr& value) { return names_("t", value); }
  /// `body`, in the scope of all that has been written.
  [[nodiscard]] Expr in(const Expr& body) const { return names_.in(body); }

  Expr number(Int128 value, bool wide);
  /// From a bool, an integer of any type, or a wide one. Narrowing keeps the low word.
  Expr resized(const Expr& x, bool wide);

  Expr add(const Expr& x, const Expr& y);
  Expr subtract(const Expr& x, const Expr& y);
  Expr multiply(const Expr& x, const Expr& y);
  Expr negate(const Expr& x);
  Expr negate_if(const Expr& condition, const Expr& x);
  Expr magnitude(const Expr& x) { return negate_if(is_negative(x), x); }
  /// Of two magnitudes, which count as unsigned. A wide divisor of zero gives any value.
  Division divide_magnitudes(const Expr& x, const Expr& y);

  Expr is_negative(const Expr& x);
  Expr is_zero(const Expr& x);
  Expr compare(BinaryOp op, const Expr& x, const Expr& y);
  /// Compares `coarse * factor` with `fine`, however large that product is.
  Expr compare_scaled(BinaryOp op, const Expr& coarse, Int128 factor, const Expr& fine);
  /// Whether `-limit <= x <= limit`.
  Expr is_within(const Expr& x, Int128 limit);
  /// Whether a wide integer fits an i64.
  Expr fits_narrow(const Expr& x);

  /// An f64 that is within a few ulps.
  Expr estimate(const Expr& x);
  /// The f64 that is nearest to `x / (count * 10^scale)`, where `count` is an f64.
  Expr ratio(const Expr& x, const Expr& count, int scale);
  /// From a whole f64 that the width holds.
  Expr from_float(const Expr& whole, bool wide);

  /// Of two f64s: their product, and what rounding took from it.
  Pair exact_product(const Expr& x, const Expr& y);

 private:
  Expr words(const Expr& low, const Expr& high);
  Expr is_less_unsigned(const Expr& x, const Expr& y);
  Expr unsigned_estimate(const Expr& x);
  Expr from_unsigned_float(const Expr& whole);
  Pair exact_sum(const Expr& x, const Expr& y);
  Pair to_pair(const Expr& x);

  Names names_;
};

}  // namespace spotweld::ir::ops
