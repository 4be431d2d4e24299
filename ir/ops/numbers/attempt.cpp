#include "ir/ops/numbers/attempt.h"

#include <array>
#include <limits>

#include <fmt/format.h>

#include "ir/ops/basic/nulls.h"

namespace spotweld::ir::ops {

void Attempt::require(const Expr& condition) {
  if (literal_value(condition) != Scalar::of(true)) fits_ = name(fits_ ? *fits_ & condition : condition);
}

void Attempt::require_exact(const Expr& condition) {
  if (rounding_ == Rounding::refused) require(condition);
}

Expr Attempt::checked_add(const Expr& x, const Expr& y) {
  const Expr sum = add(x, y);
  require((is_negative(x) != is_negative(y)) | (is_negative(sum) == is_negative(x)));
  return sum;
}

Expr Attempt::checked_subtract(const Expr& x, const Expr& y) {
  const Expr difference = subtract(x, y);
  require((is_negative(x) == is_negative(y)) | (is_negative(difference) == is_negative(x)));
  return difference;
}

// A product that has wrapped is at least the width's whole range away from the estimate.
Expr Attempt::checked_multiply(const Expr& x, const Expr& y) {
  const Expr product = multiply(x, y);
  const Expr gap = unary(UnaryOp::abs, estimate(x) * estimate(y) - estimate(product));
  require(gap < literal(is_wide(x) ? 0x1p126 : 0x1p62));
  return product;
}

Expr Attempt::checked_multiply(const Expr& x, std::int64_t factor) {
  if (factor == 1) return x;
  require(is_within(x, std::numeric_limits<std::int64_t>::max() / factor));
  return name(x * factor);
}

Expr Attempt::checked_narrow(const Expr& x, ScalarKind kind) {
  const Expr narrow = name(cast(kind, resized(x, false)));
  if (!is_wide(x) && kind == ScalarKind::i64) return narrow;
  require(compare(BinaryOp::equal, resized(narrow, is_wide(x)), x));
  if (!is_wide(x) && kind == ScalarKind::u64) require(x >= 0);
  return narrow;
}

Expr Attempt::finish(std::string_view operation, const Expr& value, OnOverflow on_overflow,
                     std::string_view hint) const {
  if (on_overflow == OnOverflow::null) return in(valid_when(value, fits_.value_or(literal(true))));
  if (!fits_) return in(value);
  const Type& type = value.type();
  const std::string message =
      fmt::format("{} {}{}{}",
                  type.is(LogicalKind::category)   ? "a value is not among the categories of"
                  : rounding_ == Rounding::refused ? "a value has no equal in"
                                                   : "the result does not fit",
                  type.to_string(), hint.empty() ? "" : "\n  hint: ", hint);
  const ErrorCode code = type.is(LogicalKind::category) ? ErrorCode::invalid_value : ErrorCode::overflow;
  return in(ir::require(*fits_, value, {code, std::string(operation), message}));
}

std::string_view operation_name(BinaryOp op) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"add", "subtract", "multiply", "divide", "remainder"});
  return op <= BinaryOp::remainder ? kNames.at(static_cast<std::size_t>(op)) : name_of(op);
}

}  // namespace spotweld::ir::ops
