#include "ir/ops/numbers/units.h"

#include "ir/core/logical_type.h"
#include "ir/ops/basic/arguments.h"
#include "ir/ops/basic/nulls.h"

namespace spotweld::ir::ops {

DigitCounts digits_of(const Type& type) {
  using enum ScalarKind;
  if (type.is(LogicalKind::decimal)) return {type.logical().precision, type.logical().scale};
  if (type.is(LogicalKind::i128)) return {kMostDigits + 1, 0};
  const std::int64_t size = size_of(type.scalar());
  return {type == boolean ? 1 : size == 1 ? 3 : size == 2 ? 5 : size == 4 ? 10 : type == i64 ? 19 : 20, 0};
}

bool is_stored_wide(const Type& type) { return type == ScalarKind::u64 || !stored_type(type).is_scalar(); }

Expr units_of(WideArithmetic& math, const Expr& x, bool wide) {
  return math.resized(math.name(as_stored(x)), wide);
}

Expr labelled(Attempt& attempt, const Expr& units, const Type& type) {
  if (type.is_scalar()) return attempt.checked_narrow(units, type.scalar());
  return attempt.name(as(type.with_origin({}), attempt.resized(units, is_stored_wide(type))));
}

void require_digits(Attempt& attempt, const Expr& units, int digits) {
  attempt.require(attempt.is_within(units, power_of_ten(digits) - 1));
}

Expr Remainder::goes_away_from_zero(RoundTo mode) const {
  using enum RoundTo;
  if (mode == nearest) return reaches_half;
  if (mode == half_toward_zero) return passes_half;
  if (mode == truncate) return literal(false);
  if (mode == away) return is_not(is_zero);
  if (mode == floor || mode == ceiling) return is_not(is_zero) & (is_negative == literal(mode == floor));
  const Expr half_goes = mode == half_even || mode == half_odd ? follows_odd == literal(mode == half_even)
                                                               : is_negative == literal(mode == half_down);
  return passes_half | (reaches_half & half_goes);
}

Expr divide_rounded(Attempt& attempt, const Expr& units, const Expr& divisor, RoundTo mode) {
  const Expr is_negative = attempt.is_negative(units);
  const auto [whole, rest] = attempt.divide_magnitudes(attempt.magnitude(units), divisor);
  const Expr lacking = attempt.subtract(divisor, rest);
  const Remainder remainder{is_negative, attempt.name((attempt.resized(whole, false) & 1) != 0),
                            attempt.is_zero(rest), attempt.compare(BinaryOp::greater_equal, rest, lacking),
                            attempt.compare(BinaryOp::greater, rest, lacking)};
  attempt.require_exact(remainder.is_zero);
  const Expr step =
      attempt.resized(attempt.name(remainder.goes_away_from_zero(mode)), Attempt::is_wide(units));
  return attempt.negate_if(is_negative, attempt.add(whole, step));
}

// A product of two 32-bit integers has 19 digits at most.
Expr with_quick_product(const Expr& left, const Expr& right, const Type& type, const Expr& careful) {
  if (!is_stored_wide(type)) return careful;
  Attempt attempt;
  const auto small = [&](const Expr& operand) {
    const Expr units = units_of(attempt, operand, is_stored_wide(operand.type()));
    return cast(ScalarKind::i64, attempt.checked_narrow(units, ScalarKind::i32));
  };
  const Expr x = small(left);
  const Expr product = labelled(attempt, attempt.name(x * small(right)), type);
  return let("quick", attempt.finish("multiply", product, OnOverflow::null), [&](const Expr& quick) {
    return if_else(is_valid(quick), careful.type().is_nullable() ? quick : payload(quick), careful);
  });
}

Expr pick_number(WideArithmetic& math, const std::vector<Int128>& numbers, const Expr& index, bool wide) {
  const Expr at = math.name(index);
  const auto word = [&](unsigned shift) {
    std::vector<std::int64_t> words;
    for (const Int128 number : numbers) words.push_back(static_cast<std::int64_t>(number >> shift));
    return lookup(input_of(std::move(words)), at);
  };
  return math.name(wide ? tuple({cast(ScalarKind::u64, word(0)), word(64)}) : word(0));
}

}  // namespace spotweld::ir::ops
