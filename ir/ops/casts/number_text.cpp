#include "ir/ops/casts/number_text.h"

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

#include <fmt/format.h>

#include "ir/core/logical_type.h"
#include "ir/ops/basic/arguments.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/casts/float_text.h"
#include "ir/ops/casts/text_writer.h"
#include "ir/ops/numbers/decimals.h"
#include "ir/ops/numbers/half.h"
#include "ir/ops/numbers/units.h"
#include "ir/ops/strings/bytes.h"

namespace spotweld::ir::ops {
namespace {
namespace number_text {

Expr exact_to_text(const Expr& number) {
  const Type& type = number.type();
  const DigitCounts counts = digits_of(type);
  const bool wide = type != ScalarKind::u64 && is_stored_wide(type);
  WideArithmetic math;
  TextWriter writer;
  Expr size = units_of(math, number, wide);
  if (!type.is_scalar() || is_signed(type.scalar())) {
    writer.text_when(math.is_negative(size), "-");
    size = math.magnitude(size);
  }
  Exprs digits;
  if (wide) {
    constexpr int kInWord = 19;
    const auto [high, low] = math.divide_magnitudes(size, math.number(power_of_ten(kInWord), true));
    digits = decimal_digits(high[kLowWord], counts.precision - kInWord);
    for (const Expr& digit : decimal_digits(low[kLowWord], kInWord)) digits.push_back(digit);
  } else {
    digits = decimal_digits(size, counts.precision);
  }
  if (counts.whole() > 0) writer.significant_digits(std::span(digits).first(counts.whole()), 1);
  if (counts.scale > 0) writer.text(".");
  writer.digits(std::span(digits).last(counts.scale));
  return math.in(writer.finish());
}

Parsed bool_from_text(const Expr& bytes) {
  const auto is_any = [&](std::initializer_list<std::string_view> words) {
    Expr found = literal(false);
    for (const std::string_view word : words)
      found = found | (TextReader(bytes).accept_word(word) & (length(bytes) == std::ssize(word)));
    return found;
  };
  const Expr is_yes = is_any({"true", "t", "yes", "y", "1"});
  return {is_yes, is_yes | is_any({"false", "f", "no", "n", "0"})};
}

/// A number's digits, of which the point may follow any.
struct Mantissa {
  Expr first;  ///< The position of the first.
  Expr before_point;
  Expr count;

  /// An i64 from 0 to 9. Zeros lie on both sides.
  [[nodiscard]] Expr digit(const Expr& bytes, const Expr& index) const {
    const Expr byte = byte_at(bytes, first + index + one_if(index >= before_point));
    return (cast(ScalarKind::i64, byte) - '0') * one_if((index >= 0) & (index < count));
  }
};

// {the first `taken` digits and one more for a half, negated, whether that has not wrapped}. The negative
// numbers of a type reach further than the positive ones.
Expr negated_units(const Expr& bytes, const Mantissa& mantissa, const Expr& taken, bool wide) {
  const Int128 most = wide ? static_cast<Int128>(~UInt128{0} >> 1U) : INT64_MAX;
  WideArithmetic outer;
  const Expr start = tuple({outer.number(0, wide), literal(true), min(taken, 0), taken});
  const Expr last = iterate(start, [&](const Expr& state) {
    WideArithmetic math;
    const Expr index = state[2];
    const Expr goes_on = index < state[3];
    const Expr digit = mantissa.digit(bytes, index);
    const Expr so_far = math.name(state[0]);
    const Expr factor = math.resized(math.name(one_if(goes_on) * 9 + 1), wide);
    const Expr added = math.resized(math.name(if_else(goes_on, digit, one_if(digit >= 5))), wide);
    const Expr next = math.subtract(math.multiply(so_far, factor), added);
    const Expr has_room = is_not(goes_on) | math.is_within(so_far, most / 10);
    const Expr fits = has_room & (math.is_negative(next) | math.is_zero(next));
    return math.in(tuple({tuple({next, fits, index + 1, state[3]}), goes_on & fits}));
  });
  return outer.in(last);
}

// {the negated units, whether the number is negative, whether it is sound}
Expr read_any_exact(const Expr& bytes, const Type& type) {
  constexpr int kExponentDigits = 9;
  TextReader reader(bytes);
  reader.skip_while(is_space);
  const Expr is_negative = reader.accept_sign();
  const Expr first = reader.position();
  const Expr before_point = reader.skip_while(is_digit);
  reader.accept('.');
  const Mantissa mantissa{first, before_point, before_point + reader.skip_while(is_digit)};
  reader.expect(mantissa.count > 0);
  Expr exponent = integer(0);
  reader.when(reader.accept_any("eE"), [&] {
    const Expr sign = integer(1) - one_if(reader.accept_sign()) * 2;
    exponent = sign * reader.number(1, kExponentDigits);
  });
  reader.skip_while(is_space);
  reader.expect(reader.is_at_end());

  // After so many zeros, any other digit has overflowed.
  const Expr taken = min(before_point + exponent + digits_of(type).scale, mantissa.count + kMostDigits + 2);
  const Expr negated = negated_units(bytes, mantissa, taken, is_stored_wide(type));
  return tuple({negated[0], is_negative, reader.is_sound() & negated[1]});
}

constexpr int kDigitsInWord = 8;

// The same, of a short number that is spelled as it would be written.
Parsed read_plain_exact(const Expr& bytes, const Type& type) {
  const int scale = digits_of(type).scale;
  const Expr is_negative = cast(ScalarKind::u8, first_word(bytes)) == '-';
  const Expr first = one_if(is_negative);
  const Expr low_count = scale > 0 ? integer(scale) : min(length(bytes) - first, kDigitsInWord);
  const Expr low_first = max(length(bytes) - low_count, 0);
  const Expr high_count = low_first - first - (scale > 0 ? 1 : 0);
  const Parsed high = digits_in_word(word_from(bytes, first), high_count);
  const Parsed low = digits_in_word(word_from(bytes, low_first), low_count);
  const Expr has_shape = scale > 0 ? byte_at(bytes, low_first - 1) == '.' : low_count > 0;
  WideArithmetic math;
  const Expr size =
      high.value * static_cast<std::int64_t>(power_of_ten(scale > 0 ? scale : kDigitsInWord)) + low.value;
  const Expr negated = math.resized(math.name(unary(UnaryOp::negate, size)), is_stored_wide(type));
  return {tuple({math.in(negated), is_negative, literal(true)}),
          has_shape & (high_count >= 0) & (high_count <= kDigitsInWord) & high.is_sound & low.is_sound};
}

Parsed exact_from_text(const Expr& bytes, const Type& type) {
  Expr found = read_any_exact(bytes, type);
  if (digits_of(type).scale <= kDigitsInWord) {
    const auto [plain, is_plain] = read_plain_exact(bytes, type);
    found = if_else(is_plain, plain, found);
  }
  Attempt attempt;
  const Expr units = attempt.negate_if(attempt.name(is_not(found[1])), attempt.name(found[0]));
  attempt.require(found[2] & (found[1] | is_not(attempt.is_negative(units))));
  if (type.is(LogicalKind::decimal)) require_digits(attempt, units, type.logical().precision);
  const Expr number = attempt.finish("cast", labelled(attempt, units, type), OnOverflow::null);
  return {payload(number), is_valid(number)};
}

}  // namespace number_text
}  // namespace

bool is_spelled_as_number(const Type& type) { return type.is_scalar() || is_exact(type) || is_real(type); }

Expr number_to_text(const Expr& number) {
  const Type& type = number.type();
  if (type.is(LogicalKind::f16)) return number_to_text(from_half(number));
  if (is_exact(type)) return number_text::exact_to_text(number);
  if (type == ScalarKind::boolean) return slice(bytes_input("falsetrue"), one_if(number) * 5, integer(5));
  return call_library(float_text_functions(), fmt::format("spotweld_{}_to_text", type.to_string()), {number});
}

Parsed number_from_text(const Expr& bytes, const Type& type) {
  if (is_exact(type)) return number_text::exact_from_text(bytes, type);
  if (type == ScalarKind::boolean) return number_text::bool_from_text(bytes);
  const bool is_single_precision = type == ScalarKind::f32;
  const Expr read = call_library(
      float_text_functions(), is_single_precision ? "spotweld_text_to_f32" : "spotweld_text_to_f64", {bytes});
  return {type.is_scalar() ? read[0] : to_half(read[0]), read[1]};
}

}  // namespace spotweld::ir::ops
