// The rarer functions of numbers, with NumPy's results: roots, divisors, and the parts of a float.

#include <limits>
#include <numbers>

#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/numbers/floored.h"
#include "ir/ops/scalar/formulas.h"

namespace spotweld::ir::ops {

namespace {
namespace special {

using namespace formulas;  // NOLINT(google-build-using-namespace)

constexpr std::int64_t kFractionBits = 52;
constexpr std::int64_t kExponentMask = 0x7ff;
constexpr std::int64_t kExponentBias = 1023;

Expr is_ordinary(const Expr& x) { return (magnitude(x) > 0) & (magnitude(x) < infinity(x)); }

Expr inverse_cosh(const Expr& x, const Expr& /*y*/) {
  return let("excess", x - 1, [&](const Expr& t) {
    const Expr near = unary(UnaryOp::log1p, t + unary(UnaryOp::sqrt, t * (t + 2)));
    return if_else(x < 1, like(x, std::numeric_limits<double>::quiet_NaN()),
                   if_else(x > whole(x), unary(UnaryOp::log, x) + like(x, std::numbers::ln2), near));
  });
}

// A third is not exact, so a step of Newton's method follows the power.
Expr cube_root(const Expr& x, const Expr& /*y*/) {
  return let("root", binary(BinaryOp::pow, magnitude(x), like(x, 1.0 / 3)), [&](const Expr& root) {
    return if_else(is_ordinary(x), copy_sign(root - (root - magnitude(x) / (root * root)) / 3, x), x);
  });
}

Expr log_add_exp2(const Expr& x, const Expr& y) {
  const Expr ratio = binary(BinaryOp::pow, like(x, 2), unary(UnaryOp::negate, magnitude(x - y)));
  return if_else(x == y, x + 1, max(x, y) + unary(UnaryOp::log1p, ratio) * like(x, std::numbers::log2e));
}

Expr step(const Expr& x, const Expr& y) {
  return if_else(is_nan(x), x, if_else(x == 0, y, cast(x.type().scalar(), x > 0)));
}

Expr next_after(const Expr& x, const Expr& y) {
  const ScalarKind kind = x.type().scalar();
  const ScalarKind word = kind == ScalarKind::f32 ? ScalarKind::i32 : ScalarKind::i64;
  const Expr outward = cast(word, (x < y) == (x > 0));
  const Expr moved = if_else(x == 0, copy_sign(bitcast(kind, constant(word, 1)), y),
                             bitcast(kind, bitcast(word, x) + (outward * 2 - 1)));
  return if_else(is_nan(x) | is_nan(y), x + y, if_else(x == y, y, moved));
}

Expr split_float(const Expr& x, const Expr& /*y*/) {
  using enum ScalarKind;
  constexpr std::int64_t kLift = 64;  // It makes a subnormal number normal.
  Names names;
  const Expr wide = names("wide", cast(f64, x));
  const Expr is_tiny = names("is_tiny", magnitude(wide) < literal(std::numeric_limits<double>::min()));
  const Expr bits = names("bits", bitcast(i64, if_else(is_tiny, wide * literal(0x1p64), wide)));
  const Expr exponent =
      ((bits >> kFractionBits) & kExponentMask) - (kExponentBias - 1) - cast(i64, is_tiny) * kLift;
  const Expr fraction =
      bitcast(f64, (bits & ~(kExponentMask << kFractionBits)) | ((kExponentBias - 1) << kFractionBits));
  return names.in(if_else(is_ordinary(x), tuple({cast(x.type().scalar(), fraction), cast(i32, exponent)}),
                          tuple({x, constant(i32, 0)})));
}

// The first of the two products is exact, so the result is rounded once.
Expr scaled_by_two(const Expr& x, const Expr& count) {
  using enum ScalarKind;
  constexpr std::int64_t kReach = 1100;  // Beyond this exponent, a double is 0 or infinite.
  const auto held = [](const Expr& n, std::int64_t most) { return min(max(n, -most), most); };
  const auto two_to = [](const Expr& n) { return bitcast(f64, (n + kExponentBias) << kFractionBits); };
  Names names;
  const Expr parts = names("parts", split_float(x, x));
  const Expr exponent =
      names("exponent", held(cast(i64, parts[1]) + held(cast(i64, count), 2 * kReach), kReach));
  const Expr half = names("half", exponent >> 1);
  return names.in(cast(x.type().scalar(), cast(f64, parts[0]) * two_to(half) * two_to(exponent - half)));
}

Expr load_exponent(const Expr& x, const Expr& count) {
  const Type& type = x.type().non_null();
  if (!type.is_scalar() || !is_float(type.scalar())) type_error("ldexp", "does not take " + type.to_string());
  const Type& power = count.type().non_null();
  if (power != ScalarKind::i32 && power != ScalarKind::i64)
    type_error("ldexp", "the exponent must be an i32 or an i64, not " + power.to_string());
  return propagate_nulls({x, count}, [](const Exprs& both) { return scaled_by_two(both[0], both[1]); });
}

// A u64 also holds that of the least i64.
Expr unsigned_size(const Expr& x) {
  const Expr wide = cast(ScalarKind::u64, x);
  return if_else(x < 0, constant(ScalarKind::u64, 0) - wide, wide);
}

Expr unsigned_divisor(const Expr& x, const Expr& y) {
  const auto euclid = [](const Expr& pair) {
    return if_else(pair[1] == 0, tuple({pair, literal(false)}),
                   tuple({tuple({pair[1], pair[0] % pair[1]}), literal(true)}));
  };
  return iterate(tuple({unsigned_size(x), unsigned_size(y)}), euclid)[0];
}

Expr common_divisor(const Expr& x, const Expr& y) { return cast(x.type().scalar(), unsigned_divisor(x, y)); }

Expr common_multiple(const Expr& x, const Expr& y) {
  return cast(x.type().scalar(), unsigned_size(x) / max(unsigned_divisor(x, y), 1) * unsigned_size(y));
}

Expr count_bits(const Expr& x, const Expr& /*y*/) {
  Names names;
  const Expr bits = names("bits", unsigned_size(x));
  const Expr twos = names("twos", bits - ((bits >> 1) & 0x5555555555555555));
  const Expr fours = names("fours", (twos & 0x3333333333333333) + ((twos >> 2) & 0x3333333333333333));
  const Expr bytes = (fours + (fours >> 4)) & 0x0f0f0f0f0f0f0f0f;
  return names.in(cast(ScalarKind::u8, (bytes * 0x0101010101010101) >> 56));
}

void declare(Operations& operations) {
  using enum Domain;
  const auto add = [&](std::string_view signature, std::string_view summary, Domain domain, Formula formula) {
    const std::string_view name = signature.substr(0, signature.find('('));
    operations.add_tree(signature, summary,
                        [=](const Call& a) { return on_scalars(name, domain, a.values, formula); });
  };
  add("acosh(x)", "The inverse hyperbolic cosine", floats, inverse_cosh);
  add("cbrt(x)", "The cube root", floats, cube_root);
  add("logaddexp2(x, y)", "`logaddexp` in base 2", floats, log_add_exp2);
  add("heaviside(x, y)", "0 for a negative float `x`, 1 for a positive one, and `y` for 0", floats, step);
  add("nextafter(x, y)", "The float next to `x`, toward `y`", floats, next_after);
  add("frexp(x)", "`{fraction, i32 exponent}` of a float. The fraction's magnitude is from 0.5 up to 1",
      floats, split_float);
  operations.add_tree("ldexp(x, n)", "A float times 2 to the power of an `i32` or an `i64`", load_exponent);
  add("gcd(x, y)", "The greatest common divisor of two integers", integers, common_divisor);
  add("lcm(x, y)", "The least common multiple of two integers, which wraps", integers, common_multiple);
  add("bitwise_count(x)", "How many bits of an integer's magnitude are set, as a `u8`", integers, count_bits);
}

}  // namespace special
}  // namespace

void declare_special(Operations& operations) { special::declare(operations); }

}  // namespace spotweld::ir::ops
