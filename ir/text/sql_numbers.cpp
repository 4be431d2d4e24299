#include "ir/text/sql_numbers.h"

#include <algorithm>

#include "ir/analysis/constants.h"
#include "ir/core/build.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/scalar/checked.h"
#include "ir/ops/scalar/combiners.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::ir::text {
namespace {

bool is_plain_number(const Type& type) { return type.is_scalar() && type != ScalarKind::boolean; }

bool is_plain_integer(const Type& type) {
  return type.non_null().is_scalar() && is_integer(type.non_null().scalar());
}

Type promoted_type(ScalarKind left, ScalarKind right) {
  using enum ScalarKind;
  if (is_float(left) || is_float(right)) return left == f64 || right == f64 ? f64 : f32;
  if (is_signed(left) == is_signed(right)) return size_of(left) > size_of(right) ? left : right;
  const auto signed_size = [](ScalarKind kind) { return size_of(kind) * (is_signed(kind) ? 1 : 2); };
  for (const ScalarKind kind : {i16, i32, i64}) {
    if (size_of(kind) >= std::max(signed_size(left), signed_size(right))) return kind;
  }
  return Type::i128();
}

Expr widened(const Expr& number, const Type& type) {
  if (number.type().non_null() == type) return number;
  return ops::propagate_nulls({number}, [&](const Exprs& one) {
    return type.is_scalar() ? cast(type.scalar(), one[0]) : ops::convert(one[0], type);
  });
}

Expr sum_in_64_bits(const Expr& integers) {
  const bool is_narrow = size_of(integers.type().element().non_null().scalar()) < size_of(ScalarKind::i64);
  const Expr wide =
      is_narrow ? ops::map(integers, [](const Expr& x) { return widened(x, ScalarKind::i64); }) : integers;
  return ops::reduce(wide, ops::find_combiner("checkedadd", wide.type().element()).value());
}

}  // namespace

Expr adapted_literal(Scalar number, const Type& other) {
  const bool is_alike = number.kind == ScalarKind::f64
                            ? other == ScalarKind::f32
                            : number.kind == ScalarKind::i32 && is_plain_integer(other);
  return is_alike && fits(number, other.scalar()) ? cast(other.scalar(), literal(number)) : literal(number);
}

void promote(Expr& left, Expr& right) {
  const Type first = left.type().non_null();
  const Type second = right.type().non_null();
  if (!is_plain_number(first) || !is_plain_number(second) || first == second) return;
  const Type both = promoted_type(first.scalar(), second.scalar());
  left = widened(left, both);
  right = widened(right, both);
}

std::optional<Expr> without_wrapping(std::string_view name, const Exprs& values) {
  if (name == "sum" && values[0].type().is_vector() && is_plain_integer(values[0].type().element()))
    return sum_in_64_bits(values[0]);
  if (!std::ranges::all_of(values, is_plain_integer, &Expr::type)) return std::nullopt;
  constexpr auto kFail = ops::OnOverflow::fail;
  if (values.size() == 1 && name == name_of(UnaryOp::negate)) return ops::checked_negate(values[0], kFail);
  if (values.size() == 1 && name == name_of(UnaryOp::abs)) return ops::checked_abs(values[0], kFail);
  if (values.size() != 2) return std::nullopt;
  if (name == "intpow") return ops::checked_binary(BinaryOp::pow, values[0], values[1], kFail);
  for (const BinaryOp op : {BinaryOp::add, BinaryOp::subtract, BinaryOp::multiply, BinaryOp::divide}) {
    if (name == name_of(op)) return ops::checked_binary(op, values[0], values[1], kFail);
  }
  return std::nullopt;
}

}  // namespace spotweld::ir::text
