#include "compiler/cpu/elementary.h"

#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

namespace spotweld::compiler::cpu {
namespace {

using llvm::Value;

constexpr double kInfinite = std::numeric_limits<double>::infinity();

/// Floats in the code that is being written, with the usual notation.
struct Real {
  Instructions* code;
  Value* value;

  [[nodiscard]] Real with(Value* other) const { return {code, other}; }
  [[nodiscard]] Real constant(double number) const {
    return with(llvm::ConstantFP::get(value->getType(), number));
  }
  [[nodiscard]] bool is_double() const { return value->getType()->getScalarType()->isDoubleTy(); }
  [[nodiscard]] int fraction_bits() const { return is_double() ? 52 : 23; }
  [[nodiscard]] Value* bits() const {
    return code->CreateBitCast(value,
                               value->getType()->getWithNewType(code->getIntNTy(is_double() ? 64 : 32)));
  }
  [[nodiscard]] Real from_bits(Value* word) const {
    return with(code->CreateBitCast(word, value->getType()));
  }
  [[nodiscard]] Real apply(llvm::Intrinsic::ID id) const {
    return with(code->CreateUnaryIntrinsic(id, value));
  }

  Real operator-() const { return with(code->CreateFNeg(value)); }
  Real operator+(Real y) const { return with(code->CreateFAdd(value, y.value)); }
  Real operator-(Real y) const { return with(code->CreateFSub(value, y.value)); }
  Real operator*(Real y) const { return with(code->CreateFMul(value, y.value)); }
  Real operator/(Real y) const { return with(code->CreateFDiv(value, y.value)); }
  Real operator+(double y) const { return *this + constant(y); }
  Real operator-(double y) const { return *this - constant(y); }
  Real operator*(double y) const { return *this * constant(y); }
  [[nodiscard]] Value* is_below(double y) const { return code->CreateFCmpOLT(value, constant(y).value); }
  [[nodiscard]] Value* is_above(double y) const { return code->CreateFCmpOGT(value, constant(y).value); }
  [[nodiscard]] Value* equals(double y) const { return code->CreateFCmpOEQ(value, constant(y).value); }
  [[nodiscard]] Value* is_whole() const {
    return code->CreateFCmpOEQ(value, apply(llvm::Intrinsic::floor).value);
  }
};

/// A number with twice the precision.
struct TwoReals {
  Real high;
  Real low;
};

Real pick(Value* condition, Real x, Real y) {
  return x.with(x.code->CreateSelect(condition, x.value, y.value));
}
Real magnitude_of(Real x) { return x.apply(llvm::Intrinsic::fabs); }
Real with_sign(Real x, Real sign) { return x.with(x.code->CreateCopySign(x.value, sign.value)); }

// Keeps NaN.
Real at_most(Real x, double limit) { return pick(x.is_above(limit), x.constant(limit), x); }
Real clamped(Real x, double limit) { return at_most(pick(x.is_below(-limit), x.constant(-limit), x), limit); }

Real multiply_add(Real x, Real y, Real z) {
  if (!x.code->target().has_fma()) return x * y + z;
  return x.with(
      x.code->CreateIntrinsic(llvm::Intrinsic::fma, {x.value->getType()}, {x.value, y.value, z.value}));
}
Real multiply_add(Real x, double y, Real z) { return multiply_add(x, x.constant(y), z); }

// Exact if `x` is zero or the larger.
TwoReals exact_sum(Real x, Real y) {
  const Real sum = x + y;
  return {sum, y - (sum - x)};
}

TwoReals exact_product(Real x, Real y) {
  const Real product = x * y;
  if (x.code->target().has_fma()) return {product, multiply_add(x, y, -product)};
  // Dekker's product, of halves whose own products are exact.
  const auto halves = [](Real whole) {
    const Real scaled = whole * (0x1p27 + 1);
    const Real high = scaled - (scaled - whole);
    return TwoReals{high, whole - high};
  };
  const TwoReals left = halves(x);
  const TwoReals right = halves(y);
  const Real most = multiply_add(left.high, right.high, -product);
  const Real more = multiply_add(left.low, right.high, multiply_add(left.high, right.low, most));
  return {product, multiply_add(left.low, right.low, more)};
}

// By Estrin's scheme, whose chain of dependent steps is short. The constant term is first.
Real polynomial(Real x, const std::vector<double>& coefficients) {
  std::vector<Real> terms;
  terms.reserve(coefficients.size());
  for (const double coefficient : coefficients) terms.push_back(x.constant(coefficient));
  for (; terms.size() > 1; x = x * x) {
    std::vector<Real> pairs;
    for (std::size_t i = 0; i < terms.size(); i += 2)
      pairs.push_back(i + 1 < terms.size() ? multiply_add(terms[i + 1], x, terms[i]) : terms[i]);
    terms = std::move(pairs);
  }
  return terms[0];
}

// (exp(r) - 1 - r) / r^2, from the series of exp up to that degree.
Real exp_series(Real r, int degree) {
  std::vector<double> coefficients = {0.5};
  for (int power = 3; power <= degree; ++power) coefficients.push_back(coefficients.back() / power);
  return polynomial(r, coefficients);
}

// The terms of 2 atanh(s) from s^first to s^last, over s^first.
Real atanh_series(Real s_squared, int first, int last) {
  std::vector<double> coefficients;
  for (int power = first; power <= last; power += 2) coefficients.push_back(2.0 / power);
  return polynomial(s_squared, coefficients);
}

// The high part is short, so that its product with an exponent is exact.
TwoReals log_of_two(Real like) {
  if (like.is_double())
    return {like.constant(6.93147180369123816490e-01), like.constant(1.90821492927058770002e-10)};
  return {like.constant(0.693359375), like.constant(-2.12194440e-4)};
}

/// `x * factor`, rounded to an integer by a sum that leaves it in the low bits.
class Exponent {
 public:
  Exponent(Real x, double factor)
      : offset_(std::ldexp(1.5, x.fraction_bits()) + (x.is_double() ? 1023 : 127)),
        sum_(multiply_add(x, factor, x.constant(offset_))) {}

  [[nodiscard]] Real value() const { return sum_ - offset_; }
  [[nodiscard]] Real power_of_two() const {
    return sum_.from_bits(sum_.code->CreateShl(sum_.bits(), sum_.fraction_bits()));
  }

 private:
  double offset_;
  Real sum_;
};

/// A normal, positive float as `fraction * 2^exponent`, with the fraction between sqrt(1/2) and sqrt(2).
struct Split {
  Real fraction;
  Real exponent;
};

Split split_exponent(Real x) {
  Instructions& code = *x.code;
  const int width = x.fraction_bits();
  Value* least = x.constant(std::numbers::sqrt2 / 2).bits();
  const Real shifter = x.constant(std::ldexp(1.0, width));
  Value* moved = code.CreateAdd(x.bits(), code.CreateSub(x.constant(1).bits(), least));
  Value* fraction = code.CreateAdd(code.CreateAnd(moved, (std::uint64_t{1} << width) - 1), least);
  Value* exponent = code.CreateOr(code.CreateLShr(moved, width), shifter.bits());
  return {x.from_bits(fraction), x.from_bits(exponent) - (shifter + (x.is_double() ? 1023 : 127))};
}

// `logarithm`, unless `x` is zero, infinite or NaN.
Real or_special_log(Real x, Real logarithm) {
  const Real finite = pick(x.equals(0), x.constant(-kInfinite), logarithm);
  return pick(x.is_below(kInfinite), finite, x);
}

// In doubles, where short series leave a float's last place right.
Real positive_float_power(Real base, Real exponent) {
  llvm::Type* wide = base.value->getType()->getWithNewType(base.code->getDoubleTy());
  const Real x = base.with(base.code->CreateFPExt(base.value, wide));
  const Real y = base.with(base.code->CreateFPExt(exponent.value, wide));
  const auto [fraction, scale] = split_exponent(x);
  const Real above = fraction - 1;
  const Real s = above / (fraction + 1);
  const Real series = s * atanh_series(s * s, 1, 11);
  const Real z = clamped(y * or_special_log(x, multiply_add(scale, std::numbers::ln2, series)), 110);
  const Exponent k(z, std::numbers::log2e);
  const Real r = multiply_add(k.value(), -std::numbers::ln2, z);
  const Real rest = exp_series(r, 8);
  const Real grown = multiply_add(multiply_add(rest, r, r.constant(1)), r, r.constant(1));
  return base.with(base.code->CreateFPTrunc((grown * k.power_of_two()).value, base.value->getType()));
}

// To about 64 bits, since a power magnifies the error up to 745 times. It is 2 atanh((f - 1) / (f + 1)).
TwoReals precise_log(Real x) {
  constexpr double kTwoThirdsLow = 3.700743415417188e-17;
  Value* is_subnormal = x.is_below(std::numeric_limits<double>::min());
  const auto [fraction, scaled] = split_exponent(pick(is_subnormal, x * 0x1p54, x));
  const Real scale = scaled - pick(is_subnormal, x.constant(54), x.constant(0));
  const Real above = fraction - 1;
  const TwoReals divisor = exact_sum(x.constant(1), fraction);
  const Real inverse = x.constant(1) / divisor.high;
  const Real s = above * inverse;
  const TwoReals back = exact_product(s, divisor.high);
  const Real s_low = multiply_add(-s, divisor.low, above - back.high - back.low) * inverse;
  const TwoReals square = exact_product(s, s);
  const TwoReals cube = exact_product(square.high, s);
  const TwoReals second = exact_product(cube.high, x.constant(2.0 / 3));
  const TwoReals ln2 = log_of_two(x);
  const Real twice = s + s;
  const TwoReals one_term = exact_sum(scale * ln2.high, twice);
  const TwoReals two_terms = exact_sum(one_term.high, second.high);
  Real low = multiply_add(multiply_add(square.low, s, cube.low), 2.0 / 3, second.low);
  low = multiply_add(cube.high, kTwoThirdsLow, low);
  low = multiply_add(s_low, polynomial(square.high, {2, 2, 2}), low);
  low = multiply_add(scale, ln2.low, low + (one_term.low + two_terms.low));
  const Real later_terms = atanh_series(square.high, 5, 25);
  return exact_sum(two_terms.high, multiply_add(cube.high * square.high, later_terms, low));
}

Real positive_double_power(Real x, Real y) {
  constexpr double kBeyondRange = 750;
  const TwoReals logarithm = precise_log(x);
  const TwoReals product = exact_product(y, or_special_log(x, logarithm.high));
  const Real z = clamped(product.high, kBeyondRange);
  const Real tail = multiply_add(y, logarithm.low, product.low);
  const Real z_low = pick(magnitude_of(z).is_below(kBeyondRange), tail, z.constant(0));
  const Real k = Exponent(z, std::numbers::log2e).value();
  const TwoReals ln2 = log_of_two(z);
  const Real reduced = multiply_add(-k, ln2.high, z);
  const auto [r, r_low] = exact_sum(reduced, multiply_add(-k, ln2.low, z_low));
  const TwoReals linear = exact_sum(z.constant(1), r);
  const Real low = multiply_add(r_low, linear.high, linear.low);
  const Real later_terms = exp_series(r, 13);
  const Real grown = linear.high + multiply_add(r * r, later_terms, low);
  // In two steps, since 2^k itself may be out of range.
  const Exponent half(k, 0.5);
  const Real part = grown * half.power_of_two();
  return part * Exponent(k - half.value(), 1).power_of_two();
}

}  // namespace

// expm1(2x) / (expm1(2x) + 2)
Value* inline_tanh(Instructions& code, Value* x) {
  const Real given{&code, x};
  const Real z = at_most(magnitude_of(given), given.is_double() ? 20 : 10) * 2;
  const Exponent k(z, std::numbers::log2e);
  const Real negated = -k.value();
  const TwoReals ln2 = log_of_two(z);
  const Real r = multiply_add(negated, ln2.low, multiply_add(negated, ln2.high, z));
  const Real later_terms = exp_series(r, z.is_double() ? 13 : 7);
  const Real growth = multiply_add(r * r, later_terms, r);
  const Real scale = k.power_of_two();
  const Real expm1 = multiply_add(scale, growth, scale - 1);
  return with_sign(expm1 / multiply_add(scale, growth, scale + 1), given).value;
}

// With 1 + x = 2^k (1 + f), log(1 + f) is 2 atanh(s) for s = f / (2 + f). That is rearranged around
// f - f^2 / 2, so that the rounding of s hardly counts.
Value* inline_log1p(Instructions& code, Value* x) {
  const Real given{&code, x};
  const Real sum = given + 1;
  // What rounding took from the sum changes the logarithm by this much.
  const Real lost = pick(given.is_below(1), given - (sum - 1), given.constant(1) - (sum - given)) / sum;
  const auto [fraction, k] = split_exponent(sum);
  Value* is_near_zero = k.equals(0);
  const Real f = pick(is_near_zero, given, fraction - 1);
  const Real s = f / (f + 2);
  const Real half_square = f * f * 0.5;
  const Real rest = multiply_add(s * s, atanh_series(s * s, 3, given.is_double() ? 21 : 9), half_square);
  const TwoReals ln2 = log_of_two(given);
  const Real low = multiply_add(s, rest, multiply_add(k, ln2.low, pick(is_near_zero, k, lost)));
  const Real logarithm = with_sign(multiply_add(k, ln2.high, f - (half_square - low)), given);
  const Real undefined = given.constant(std::numeric_limits<double>::quiet_NaN());
  return pick(sum.is_below(0), undefined, or_special_log(sum, logarithm)).value;
}

Value* inline_pow(Instructions& code, Value* x, Value* y) {
  const Real base{&code, x};
  const Real exponent{&code, y};
  const Real size = magnitude_of(base);
  Real power =
      base.is_double() ? positive_double_power(size, exponent) : positive_float_power(size, exponent);
  power = pick(size.equals(1), size, power);
  power = pick(exponent.equals(0), size.constant(1), power);
  const Real with_base_sign = with_sign(power, base);
  const Real of_whole = pick((exponent * 0.5).is_whole(), power, with_base_sign);
  Value* is_negative = base.is_below(0);
  Value* has_no_root = code.CreateAnd(is_negative, size.is_below(kInfinite));
  const Real of_fraction = pick(has_no_root, size.constant(std::numeric_limits<double>::quiet_NaN()), power);
  return pick(exponent.is_whole(), of_whole, of_fraction).value;
}

}  // namespace spotweld::compiler::cpu
