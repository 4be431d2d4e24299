#include "ir/ops/numbers/half.h"

#include <cstdint>

#include "ir/core/logical_type.h"
#include "ir/ops/basic/loops.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

constexpr std::int64_t kHalfSign = 0x8000;
constexpr std::int64_t kLeastNormalBits = 0x400;
constexpr std::int64_t kHalfFractionBits = 10;
constexpr std::int64_t kHalfBias = 15;

}  // namespace

Expr from_half(const Expr& half) {
  Names names;
  const Expr bits = names("bits", cast(u32, as_stored(half)));
  const Expr magnitude = names("magnitude", bits & kHalfMagnitude);
  const Expr subnormal = bitcast(u32, cast(f32, cast(i32, magnitude)) * literal(0x1p-24F));
  const Expr rebias =
      if_else(magnitude >= kHalfInfinity, constant(u32, 255 - 31), constant(u32, 127 - kHalfBias));
  const Expr size = if_else(magnitude < kLeastNormalBits, subnormal, (magnitude << 13) + (rebias << 23));
  return names.in(bitcast(f32, size | ((bits & kHalfSign) << 16)));
}

Expr to_half(const Expr& number) {
  const ScalarKind kind = number.type().scalar();
  const ScalarKind word = kind == f32 ? u32 : u64;
  const std::int64_t fraction_bits = kind == f32 ? 23 : 52;
  const std::int64_t bias = kind == f32 ? 127 : 1023;
  const std::int64_t dropped = fraction_bits - kHalfFractionBits;
  const auto real = [&](double value) { return cast(kind, literal(value)); };

  Names names;
  const Expr x = names("x", number);
  const Expr size = names("size", unary(UnaryOp::abs, x));
  const Expr bits = names("bits", bitcast(word, size));
  // Beside this offset, a float's last place is a subnormal half's, so the addition does the rounding.
  const Expr offset = real(kind == f32 ? 0x1p-1 : 0x1p28);
  const Expr subnormal = bitcast(word, size + offset) - bitcast(word, offset);
  const Expr nudged = bits + ((bits >> dropped) & 1) + ((std::int64_t{1} << (dropped - 1)) - 1);
  const Expr normal = (nudged >> dropped) - ((bias - kHalfBias) << kHalfFractionBits);
  const Expr finite = if_else(size < real(0x1p-14), subnormal, min(normal, kHalfInfinity));
  const Expr sign = (bitcast(word, x) >> (8 * size_of(kind) - 16)) & kHalfSign;
  return names.in(as(Type::f16(), cast(u16, if_else(is_nan(x), constant(word, kHalfNan), finite) | sign)));
}

Expr canonical_half(const Expr& bits) {
  return let("bits", bits, [](const Expr& named) {
    const Expr magnitude = named & kHalfMagnitude;
    return if_else(magnitude > kHalfInfinity, constant(u16, kHalfNan),
                   if_else(magnitude == 0, magnitude, named));
  });
}

}  // namespace spotweld::ir::ops
