#include "ir/ops/relational/query/condition.h"

#include <algorithm>
#include <utility>

#include "ir/ops/basic/nulls.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/scalar/ordering.h"

namespace spotweld::ir::ops {
namespace {

constexpr double kSelectivityOfEquality = 0.1;

// Plain numbers of two types meet in one that holds both.
Condition equality(Condition::Kind kind, const Expr& left, const Expr& right) {
  Exprs two = {left, right};
  const Type& first = left.type().non_null();
  const Type& second = right.type().non_null();
  const auto is_number = [](const Type& type) { return type.is_scalar() && type != ScalarKind::boolean; };
  if (is_number(first) && is_number(second) && first != second) {
    const Type wide = is_float(first.scalar()) || is_float(second.scalar())   ? Type(ScalarKind::f64)
                      : first == ScalarKind::u64 || second == ScalarKind::u64 ? Type::i128()
                                                                              : Type(ScalarKind::i64);
    for (Expr& one : two) one = convert(one, wide);
  }
  expect_comparable("equal", two[0].type(), two[1].type());
  return {kind, std::move(two), {}, kSelectivityOfEquality};
}

}  // namespace

Condition Condition::test(const Expr& truth, double selectivity) {
  is_true("filter", truth);  // Which refuses any other type.
  return {Kind::test, {truth}, {}, selectivity};
}

Condition Condition::equal(const Expr& left, const Expr& right) { return equality(Kind::equal, left, right); }

Condition Condition::not_distinct(const Expr& left, const Expr& right) {
  return equality(Kind::not_distinct, left, right);
}

Condition Condition::all(std::vector<Condition> parts) {
  double share = 1;
  for (const Condition& part : parts) share *= part.selectivity;
  return {Kind::all, {}, std::move(parts), share};
}

Condition Condition::any(std::vector<Condition> parts) {
  double share_left = 1;
  for (const Condition& part : parts) share_left *= 1 - part.selectivity;
  return {Kind::any, {}, std::move(parts), 1 - share_left};
}

}  // namespace spotweld::ir::ops
